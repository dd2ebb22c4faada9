"""Code changes, and no row does."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.catalog.live.models import Story
from tests.catalog.live.project import at, stories, story
from tests.catalog.live.providers import Quickstart
from tests.features.notifications import engines
from tests.features.notifications.standin import StandIn
from tests.helpers import SITE, command, crawl, edit, fetch

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("by_digests")]
SLUGS = [f"s{n}" for n in range(7)]


@pytest.fixture(params=["URL pattern", "location_pattern"])
def deploy(request, project, configure):
    """`deploy("tales")` starts code that has seven stories, in three files, under that word."""

    def start(word):
        if request.param == "URL pattern":
            project.deploy(Quickstart, routes={"stories": word})
        else:
            project.deploy(Quickstart, location_pattern=f"/{word}/{{slug}}/")

    configure(MAX_URLS=3)
    stories(7)
    start("stories")
    return start


def test_a_file_has_no_address_of_the_old_pattern(deploy, client):
    before = crawl(client)
    deploy("tales")
    for file in before.files:
        assert fetch(client, file) <= at(*SLUGS, under="tales")


def test_a_crawl_has_the_new_pattern_in_files_whose_dates_have_moved(deploy, project, client):
    before = crawl(client)
    project.clock.advance(seconds=2)
    deploy("tales")
    after = crawl(client)
    assert after.paths == at(*SLUGS, under="tales")
    assert min(file.modified for file in after.files) > max(file.modified for file in before.files)
    assert {url.lastmod for url in after.urls} == {url.lastmod for url in before.urls}


@pytest.mark.parametrize("index_first", [False, True])
def test_the_pattern_of_only_some_rows_changes(project, client, index_first):
    project.deploy(Quickstart)
    stories(40)
    story(17).update(is_note=True)
    before = crawl(client)
    project.deploy(routes={"notes": "memos"})
    if not index_first:
        assert "/notes/s17/" not in fetch(client, before.files[0])
    assert crawl(client).paths ^ before.paths == {"/notes/s17/", "/memos/s17/"}


@pytest.fixture
def engine(project, configure):
    server = StandIn(engines.indexnow)
    configure(NOTIFIERS={"engine": engines.options(server)})
    yield server
    server.close()


def redirects():
    return {tuple(line.split(",")[:2]) for line in command("redirects").splitlines()[1:]}


@pytest.mark.slow
@pytest.mark.parametrize("last", ["stories", "tales"], ids=["rolled back", "kept"])
def test_old_and_new_patterns_answer_by_turns(deploy, engine, project, client, settings, last):
    moved_pages = "django_xmlsitemap.middleware.MovedPagesMiddleware"
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, moved_pages]
    command("run")
    before = crawl(client)
    for turn, word in enumerate(["tales", "stories"] * 2 + [last]):
        project.clock.advance(seconds=20)
        deploy(word)
        if turn % 3 == 0:
            assert fetch(client, before.files[0]) == at(*SLUGS[:3], under=word)
        crawled = crawl(client)
        assert crawled.paths == at(*SLUGS, under=word)
        assert [file.path for file in crawled.files] == [file.path for file in before.files]
        command("run")
        assert len(redirects()) <= len(SLUGS)
    assert not engine.requests

    for _ in range(3):
        project.clock.advance(days=1)
        command("run")
    moves = at(*SLUGS) | at(*SLUGS, under="tales")
    assert engines.rounds(engine) == ([moves] if last == "tales" else [])
    if last == "tales":
        assert redirects() == {(f"{SITE}/stories/{s}/", f"{SITE}/tales/{s}/") for s in SLUGS}


@pytest.mark.parametrize("syncs", [False, True])
def test_correcting_lastmod_field_corrects_the_dates(project, client, syncs):
    created, updated = (timezone.now() - timedelta(days=days) for days in (300, 3))
    project.deploy(Quickstart, lastmod_field="created_at")
    stories(3, created_at=created, updated_at=updated)
    assert {url.modified for url in crawl(client).urls} == {created}
    project.deploy(Quickstart, lastmod_field="updated_at")
    if syncs:
        command("sync")
    assert {url.modified for url in crawl(client).urls} == {updated}


def test_correcting_lastmod_field_beside_content_fields(project, client):
    created, updated = (timezone.now() - timedelta(days=days) for days in (300, 3))
    project.deploy(Quickstart, lastmod_field="created_at", content_fields=["title"])
    stories(3, created_at=created, updated_at=updated)
    crawl(client)
    project.deploy(Quickstart, lastmod_field="updated_at", content_fields=["title"])
    assert {url.modified for url in crawl(client).urls} == {updated}


@pytest.mark.parametrize("saves", [True, False])
def test_an_edit_just_after_a_deploy_that_adds_content_fields(project, client, saves):
    project.deploy(Quickstart)
    rows = stories(3)
    before = crawl(client)
    project.deploy(content_fields=["title"])
    project.clock.advance(minutes=1)
    fields = {"title": "New", "updated_at": timezone.now()}
    if saves:
        edit(rows[1], **fields)
    else:
        Story.objects.filter(pk=rows[1].pk).update(**fields)
    after = crawl(client)
    assert after["/stories/s1/"].modified == timezone.now()
    assert after["/stories/s0/"].modified == before["/stories/s0/"].modified
