"""Promise 11: two versions of a project take turns with one database."""

from contextlib import contextmanager

import pytest

from django_xmlsitemap import Url, set_rule
from django_xmlsitemap.features.notifications.models import UrlChange
from django_xmlsitemap.models import Entry, Section, State
from tests.features.conftest import standin  # noqa: F401
from tests.features.notifications import engines
from tests.helpers import SITE, blog, bulk_posts, command, crawl, edit, fetch, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
OTHER = "https://other.example"


@pytest.fixture
def version(provide, configure, settings, clock):
    """`with version(Posts, SITES=[...]):` is a turn of a process with that code and settings."""

    @contextmanager
    def turn(*providers, **changed):
        before = settings.XMLSITEMAP
        configure(**changed)
        registered = [provide(provider, sites="__all__") for provider in providers]
        yield
        for provider in registered:
            provide.remove(provider)
        settings.XMLSITEMAP = before
        clock.advance(seconds=1)

    return turn


def syncs():
    return sorted(Section.objects.filter(provider="posts").values_list("pk", "synced_at"))


class About(Pages):
    pages = ("/about/",)


def as_served(crawled):
    return [(file.loc, file.modified, file.content) for file in crawled.files]


def test_an_old_process_does_not_undo_a_new_provider(client, version, configure, standin):  # noqa: F811
    engine = standin(engines.indexnow)
    configure(MAX_URLS=2, NOTIFIERS={"engine": engines.options(engine)})
    bulk_posts(5)
    with version(About):
        command("run")
        old = crawl(client)
    with version(About, Posts):
        command("run")
        new = crawl(client)
    synced = syncs()
    sent = len(engine.requests)
    for _ in range(3):
        with version(About):
            command("run")
            assert as_served(crawl(client)) == as_served(old)
            # A crawler that had the index from the other version is asked to come back.
            assert client.get(new.file_of("/blog/p0/").path).status_code == 503
        with version(About, Posts):
            command("run")
            assert as_served(crawl(client)) == as_served(new)
    assert len(new.paths) == 6
    assert syncs() == synced
    assert len(engine.requests) == sent
    assert not UrlChange.objects.exists()


@pytest.mark.parametrize(
    "changed",
    [
        {"SITES": ["https://moved.example"]},
        {"SITES": [{"URL": SITE, "SITEMAP_URL": "https://cdn.example"}]},
        {"SITES": [SITE, OTHER]},
        {"PRIORITY": False},
    ],
    ids=str,
)
def test_differing_settings_cause_no_sync_at_each_turn(client, version, changed):
    bulk_posts(3)

    def turn(**settings):
        with version(Posts, **settings):
            command("run")
            hosts = ["site.example", *(["other.example"] * (OTHER in settings.get("SITES", ())))]
            return [as_served(crawl(client, HTTP_HOST=host)) for host in hosts]

    turn()
    new, old = turn(**changed), turn()
    assert new != old
    assert all(new)
    synced = syncs()
    for _ in range(3):
        assert turn(**changed) == new
        assert turn() == old
    assert syncs() == synced


def test_what_the_other_version_did_not_record_is_caught(client, version):
    gone, renamed = post("gone"), post("renamed")
    with version(About, Posts):
        crawl(client)
    with version(About):
        crawl(client)
        edit(gone, published=False)
        edit(renamed, slug="moved")
        post("new")
    with version(About, Posts):
        assert crawl(client).paths == {"/about/", *blog("moved", "new")}


def test_a_withdrawal_is_kept_for_a_site_that_the_other_version_lacks(client, version):
    gone, _ = post("gone"), post("kept")
    with version(Posts, SITES=[SITE, OTHER]):
        (file,) = crawl(client, HTTP_HOST="other.example").files
    with version(Posts):
        command("run")
        edit(gone, slug="moved")
        command("run")
    with version(Posts, SITES=[SITE, OTHER]):
        assert crawl(client, HTTP_HOST="other.example").paths == blog("moved", "kept")
        assert b"gone" not in client.get(file.path, HTTP_HOST="other.example").getvalue()


def test_a_provider_left_out_for_hours_comes_back_with_its_files(client, version, clock):
    gone, _ = post("gone"), post("kept")
    with version(About, Posts):
        file = crawl(client).file_of("/blog/kept/")
    with version(About):
        assert crawl(client).paths == {"/about/"}
        assert client.get(file.path).status_code == 404
        edit(gone, slug="moved")
        clock.advance(hours=5)
        command("run")
    with version(About, Posts):
        assert fetch(client, file) == blog("kept", "moved")


def test_a_provider_that_stays_away_is_emptied_after_a_day(client, version, clock):
    post("a")
    with version(About, Posts):
        crawl(client)
    with version(About):
        command("run")
        clock.advance(hours=25)
        command("run")
        assert [entry.path for entry in Entry.objects.filter(state=State.LISTED)] == ["/about/"]
    with version(About, Posts):
        assert crawl(client).paths == {"/about/", "/blog/a/"}


def test_each_version_lists_a_url_that_their_providers_share(client, version):
    class Shared(Pages):
        pages = ("/blog/a/",)

    post("a")
    for _ in range(2):
        with version(Posts):
            assert crawl(client).paths == blog("a")
        with version(Posts, Shared):
            assert "pages" in crawl(client).file_of("/blog/a/").path


def test_no_version_names_an_alternate_that_it_does_not_list(client, version):
    both = {"en": "/en/", "de": "/de/"}

    class English(Pages):
        name, pages = "english", [Url("/en/", alternates=both)]

    class German(Pages):
        name, pages = "german", [Url("/de/", alternates=both)]

    for _ in range(2):
        with version(English, German):
            assert b"/de/" in crawl(client).file_of("/en/").content
        with version(English):
            assert b"/de/" not in crawl(client).file_of("/en/").content


@pytest.mark.parametrize("kind", ["path", "page"])
def test_a_rule_holds_for_a_provider_that_its_version_lacks(client, version, kind):
    out, _ = post("out"), post("kept")
    with version(About, Posts):
        (file,) = [f for f in crawl(client).files if b"/blog/" in f.content]
    with version(About):
        crawl(client)
        set_rule(**{kind: out if kind == "page" else "/blog/out/"}, include=False)
    with version(About, Posts):
        assert b"/blog/out/" not in client.get(file.path).getvalue()
        assert crawl(client).paths == {"/about/", *blog("kept")}
