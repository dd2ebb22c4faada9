"""Edits gather in a small file, so a crawler downloads little that has not changed."""

from random import Random

import pytest
from django.utils import timezone
from lxml import etree

from tests.catalog.live.models import Story
from tests.catalog.live.project import at, stories
from tests.catalog.live.providers import Quickstart
from tests.helpers import command, crawl, edit, items

pytestmark = pytest.mark.django_db


def touch(rows):
    for row in rows:
        edit(row, updated_at=timezone.now())


def test_edits_gather_in_a_small_file_of_their_own(project, client):
    project.deploy(Quickstart)
    rows = stories(300)
    (cold,) = crawl(client).files
    for row in rows[:3]:
        project.clock.advance(hours=1)
        touch([row])
        files = {file.path: file for file in crawl(client).files}
    assert files.pop(cold.path).modified == cold.modified
    assert [file.paths for file in files.values()] == [at("s0", "s1", "s2")]


def test_the_file_of_edits_holds_at_most_fifty(project, client):
    project.deploy(Quickstart)
    rows = stories(150)
    crawl(client)
    for start in range(0, 80, 10):
        project.clock.advance(hours=1)
        touch(rows[start : start + 10])
        crawled = crawl(client)
        assert len(crawled.paths) == 150
        assert len(crawled.file_of(f"/stories/s{start + 9}/").urls) <= 50


@pytest.mark.slow
def test_a_daily_crawler_downloads_few_times_the_changes(project, client):
    """400 changes to 742 pages: a fifth are new pages, and half the edits are of recent ones."""
    random = Random(742)
    project.deploy(Quickstart, location_pattern="/stories/{slug}/")
    rows, recent = stories(742), []
    dates = {file.path: file.modified for file in crawl(client).files}
    changes = downloaded = 0
    while changes < 400:
        for _ in range(random.randint(1, 5)):
            if random.random() < 0.2:
                rows.append(row := Story(slug=f"new{changes}"))
            else:
                row = random.choice(random.choice([rows, recent[-30:] or rows]))
            touch([row])
            recent.append(row)
            changes += 1
        project.clock.advance(days=1)
        command("run")
        index = items(client.get("/sitemap.xml"))
        for file in index:
            if dates.get(file.path) != file.modified:
                downloaded += len(etree.fromstring(client.get(file.path).content))
                dates[file.path] = file.modified
        assert len(index) <= 12
    assert len(crawl(client).paths) == len(rows)
    assert downloaded <= 26 * changes


@pytest.mark.slow
@pytest.mark.parametrize("has_cron", [True, False])
def test_merging_keeps_the_files_few(project, client, has_cron):
    random = Random(1)
    project.deploy(Quickstart)
    rows = stories(400)
    crawl(client)
    for _ in range(25):
        project.clock.advance(days=1)
        touch(random.sample(rows, 45))
        if has_cron:
            command("run")
        assert len(items(client.get("/sitemap.xml"))) <= 10
    assert len(crawl(client).paths) == 400
