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
from django.utils import timezone

from django_xmlsitemap import explain, migrations
from django_xmlsitemap.features.audit.models import Finding
from django_xmlsitemap.features.notifications.models import UrlChange
from django_xmlsitemap.models import Entry, Rule, SitemapFile
from tests.count_guard import assert_counts_are_true
from tests.helpers import Post, blog, command, crawl, edit, sync
from tests.migrations import released_site
from tests.publishing.formats.reading import locs

ROOT = Path(__file__).parents[2]
# The commit of each released format.
RELEASES = {
    1: "9b4aa5ad298f5ffb48c2d8ff951bde41cac32867",
    2: "e97917554e675d19c34eb720a9364e8c2fcfdbc5",
}
MODEL_PROVIDERS = ("posts", "dated", "stories")


@pytest.fixture
def released(tmp_path, transactional_db):
    """`released(1, "fill")` runs that step of `released_site` with the first released package."""

    def run(release, *steps):
        (folder := tmp_path / str(release)).mkdir(exist_ok=True)
        archive = ["git", "archive", RELEASES[release], "django_xmlsitemap"]
        packed = subprocess.run(archive, cwd=ROOT, capture_output=True, check=False)
        if packed.returncode and not os.environ.get("CI"):
            pytest.skip("This needs a clone with its history.")
        subprocess.run(["tar", "x"], input=packed.stdout, cwd=folder, check=True)
        environment = os.environ | {
            "PYTHONPATH": f"{folder}{os.pathsep}{ROOT}",
            "RELEASE": str(release),
            "DATABASE": json.dumps(connection.settings_dict),
        }
        line = [sys.executable, released_site.__file__, *steps]
        output = subprocess.check_output(line, env=environment, cwd=folder, text=True)
        return json.loads(output or "{}")

    migrate("zero")
    yield run
    migrate()


@pytest.fixture
def deployed(settings, provide):
    settings.XMLSITEMAP = released_site.XMLSITEMAP
    return [provide(base, **attributes) for base, attributes in released_site.providers()]


def migrate(*target):
    call_command("migrate", "xmlsitemap", *target, verbosity=0)


def queued():
    return {*UrlChange.objects.values_list("pk", "path")}


def history():
    """Each page's date and counter."""
    entries = Entry.objects.filter(state="listed", section__active=True)
    return {path: rest for path, *rest in entries.values_list("path", "lastmod", "change_count")}


def as_served(files):
    """Each file's date and URLs. Only news files, which 0.1 numbered, may change their names."""
    return {
        ("news" if "<news:" in content else path, date, content[content.index("<urlset") :])
        for path, (date, content) in files.items()
    }


def served(crawled):
    return as_served({f.path: (f.modified.isoformat(), f.content.decode()) for f in crawled.files})


@pytest.mark.parametrize(
    "releases", [[1], [2], pytest.param([1, 2], marks=pytest.mark.slow)], ids=str
)
def test_an_upgrade_moves_no_date_and_tells_nobody(released, deployed, releases, client):
    for release, step in zip(releases, ["fill", "upgrade"], strict=False):
        before = released(release, step, *["interrupt"] * (release == releases[-1]))
    migrate()
    assert_counts_are_true()
    assert {len(text) for text in Entry.objects.values_list("content_hash", flat=True)} == {0, 12}
    assert not Entry.objects.filter(applied_rules__startswith="{").exists()
    assert Finding.objects.get().checked_at == released_site.LONG_AGO
    assert set(UrlChange.objects.values_list("base", flat=True)) == {"site.example/"}
    rules, dates = dict(Entry.objects.values_list("pk", "applied_rules")), history()

    after = crawl(client)
    assert served(after) == as_served(before["files"])
    news = {file.path for file in after.files if b"<news:" in file.content}
    assert news == {"/sitemap-stories-news.xml", "/sitemap-stories-news2.xml"}
    assert (after["/blog/p5/"].priority, after["/blog/p5/"].changefreq) == ("0.2", "never")
    assert not explain("/blog/p4/").listed
    assert Rule.objects.count() == 4
    assert Entry.objects.get(path="/blog/p2/").change_count == 1
    assert set(locs(client, "/sitemap.atom")) == {url.loc for url in after.urls if url.lastmod}

    assert sync(*MODEL_PROVIDERS) == (0, 0, 0)
    assert dict(Entry.objects.values_list("pk", "applied_rules")) == rules
    assert (history(), served(crawl(client))) == (dates, served(after))
    assert queued() == {*map(tuple, before["queued"])} != set()

    migrate("0015")  # An upgrade undone and redone.
    migrate()
    assert_counts_are_true()
    assert served(crawl(client)) == served(after)

    released(releases[-1], "save")  # A server that has not been restarted yet.
    gone, new = {"/blog/p7/", "/dated/p7/"}, {"/blog/new/", "/dated/new/"}
    assert crawl(client).paths == after.paths - gone | new


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES)
def test_edits_just_before_and_after_an_upgrade_count(released, deployed, release, client):
    released(release, "fill", "revise")
    migrate()
    before, told = history(), queued()
    edit(Post.objects.get(slug="p9"), title="Saved afterwards", updated_at=timezone.now())
    crawl(client)
    sync(*MODEL_PROVIDERS)
    changed = blog("p6", "p7", "p9") | {"/dated/p7/", "/dated/p8/", "/dated/p9/"}
    assert {path for path, now in history().items() if now != before[path]} == changed
    assert {path for _, path in queued() - told} == changed


@pytest.mark.slow
def test_a_provider_that_the_first_release_had_dropped_is_retired(
    released, deployed, provide, configure
):
    released(1, "fill", "drop_provider")
    migrate()
    entries = Entry.objects.filter(section__provider="dated")
    assert entries.filter(state="listed").exists()
    provide.remove(deployed[1])
    configure(NOTIFIERS={})
    command("run")
    assert not entries.exclude(state="gone").exists()


@pytest.mark.slow
def test_numbered_news_files_that_have_emptied_are_deleted(released, deployed, client):
    released(1, "fill")
    released(2, "upgrade", "withdraw_news")
    migrate()
    assert not SitemapFile.objects.filter(section__provider="stories").exists()
    assert client.get("/sitemap-stories-news.xml").status_code == 200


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
