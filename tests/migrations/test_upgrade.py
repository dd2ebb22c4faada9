"""A database that a release filled, with that release's own code, is migrated whole."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from django_xmlsitemap import explain, migrations
from django_xmlsitemap.features.notifications.models import UrlChange
from django_xmlsitemap.models import Entry, Rule
from tests.count_guard import assert_counts_are_true
from tests.helpers import blog, crawl, sync
from tests.migrations import released_site
from tests.publishing.formats.reading import locs
from tests.testapp.providers import Pages, Posts

ROOT = Path(__file__).parents[2]
# The commit of each released format.
RELEASES = {1: "9b4aa5ad298f5ffb48c2d8ff951bde41cac32867"}


@pytest.fixture(params=RELEASES)
def released(request, tmp_path, transactional_db):
    """`released("fill")` runs that step of `released_site` with the released package."""
    archive = ["git", "archive", RELEASES[request.param], "django_xmlsitemap"]
    packed = subprocess.run(archive, cwd=ROOT, capture_output=True, check=False)
    if packed.returncode and not os.environ.get("CI"):
        pytest.skip("This needs a clone with its history.")
    subprocess.run(["tar", "x"], input=packed.stdout, cwd=tmp_path, check=True)
    environment = os.environ | {
        "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}",
        "DATABASE": json.dumps(connection.settings_dict),
    }

    def run(step):
        line = [sys.executable, released_site.__file__, step]
        return subprocess.check_output(line, env=environment, cwd=tmp_path, text=True)

    call_command("migrate", "xmlsitemap", "zero", verbosity=0)
    yield run
    call_command("migrate", "xmlsitemap", verbosity=0)


def test_a_released_database_serves_the_same_files_and_takes_old_saves(
    released, client, provide, settings
):
    before = json.loads(released("fill"))
    call_command("migrate", "xmlsitemap", verbosity=0)
    assert_counts_are_true()
    settings.XMLSITEMAP = released_site.XMLSITEMAP
    untitled = provide(Posts)
    provide(Pages, pages=released_site.PAGES)

    after = crawl(client)

    # Each file gains the line that names its stylesheet, and so a new ETag, but keeps its date.
    style = '?>\n<?xml-stylesheet type="text/css" href="sitemap.xml.css"?>\n'
    assert {f.path: [f.modified.isoformat(), f.content.decode()] for f in after.files} == {
        path: [date, content.replace("?>\n", style, 1)]
        for path, (date, _, content) in before.items()
    }
    assert all(f.etag != before[f.path][1] for f in after.files)
    assert after["/blog/p5/"].priority == "0.2"
    assert not explain("/blog/p4/").listed
    assert Rule.objects.count() == 2
    assert Entry.objects.get(path="/blog/p2/").change_count == 1
    assert set(UrlChange.objects.values_list("path", flat=True)) == blog("p2", "p3", "p4")
    assert set(UrlChange.objects.values_list("base", flat=True)) == {"site.example/"}

    dated = {url.loc for url in after.urls if url.lastmod}
    assert set(locs(client, "/sitemap.atom")) == dated != set()
    # Its longer hashes still match, and its rules are spelt anew without changing a file.
    assert sync("posts") == (0, 0, 0)
    assert len(Entry.objects.get(path="/blog/p2/").content_hash) == 40
    assert not Entry.objects.filter(applied_rules__startswith="{").exists()
    assert [f.etag for f in crawl(client).files] == [f.etag for f in after.files]

    call_command("migrate", "xmlsitemap", "0015", verbosity=0)  # An upgrade undone and redone.
    call_command("migrate", "xmlsitemap", verbosity=0)
    assert_counts_are_true()

    provide.remove(untitled)
    provide(Posts, title_field="slug")
    assert sync("posts") == (0, 0, 0)
    assert Entry.objects.get(path="/blog/p2/").title == "p2"
    assert [f.modified for f in crawl(client).files] == [f.modified for f in after.files]
    assert set(UrlChange.objects.values_list("path", flat=True)) == blog("p2", "p3", "p4")

    released("save")  # A server that has not been restarted yet.
    assert crawl(client).paths == after.paths - blog("p7") | blog("new")


@pytest.mark.django_db
def test_the_models_need_no_further_migration():
    call_command("makemigrations", "xmlsitemap", check=True, dry_run=True, verbosity=0)


def test_migrations_import_nothing_from_the_package():
    """What a released migration does must not change with the code around it."""
    files = list(Path(migrations.__file__).parent.glob("0*.py"))
    assert files
    nodes = [(file.name, node) for file in files for node in ast.walk(ast.parse(file.read_text()))]
    imports = [
        (name, node) for name, node in nodes if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert not [
        name
        for name, node in imports
        if "xmlsitemap" in ast.unparse(node) or getattr(node, "level", 0)
    ]
