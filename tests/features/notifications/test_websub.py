"""Discovery, and publishing to a hub that is a stand-in on loopback."""

import pytest
from django.core import checks
from lxml import etree

from tests.helpers import SITE, bulk_posts, command, crawl, edit, post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db
BACKEND = "django_xmlsitemap.notifiers.WebSub"
HUB = "https://hub.example/?a=1&b=2"
INDEX = f"{SITE}/sitemap.xml"
FEEDS = [f"{SITE}/sitemap.atom", f"{SITE}/sitemap.rss"]
ATOM = "{http://www.w3.org/2005/Atom}link"


@pytest.fixture(autouse=True)
def posts(provide):
    provide(Posts)


@pytest.fixture
def websub(configure):
    return lambda **options: configure(NOTIFIERS={"websub": {"BACKEND": BACKEND, **options}})


@pytest.fixture
def hub(standin, websub, configure, clock):
    def publish(request):
        assert request.method == "POST"
        assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        assert request.form.keys() == {"hub.mode", "hub.url"}
        assert request.form["hub.mode"] == "publish"
        return 204

    server = standin(publish)
    websub(HUB=server.url)
    configure(MAX_URLS=2)
    return server


def told(hub, clock):
    """The topics that a run publishes, a day later."""
    hub.requests.clear()
    command("run")
    clock.advance(days=1, minutes=1)
    command("run")
    return [request.form["hub.url"] for request in hub.requests if request.status == 204]


def test_without_a_hub_nothing_is_advertised(client):
    post("a")
    assert "Link" not in client.get("/sitemap.xml")
    assert "Link" not in client.get(crawl(client).files[0].path)


@pytest.mark.parametrize("typed", [HUB, " HTTPS://Hub.Example:443?a=1&b=2\n"])
def test_every_answer_names_the_hub_and_itself(client, websub, typed):
    websub(HUB=typed)
    post("a")
    for path in ("/sitemap.xml", crawl(client).files[0].path):
        full = client.get(path, headers={"host": "other.example"})
        unchanged = client.get(path, headers={"if-none-match": full["ETag"]})
        assert unchanged.status_code == 304
        for response in (full, unchanged, client.head(path)):
            assert response["Link"] == f'<{HUB}>; rel="hub", <{SITE}{path}>; rel="self"'


def test_embedding_rewrites_files_and_keeps_their_limit(client, websub, configure):
    configure(MAX_BYTES=2_000)
    bulk_posts(20)
    before = crawl(client)
    long = f"{HUB}&c={'x' * 500}"
    websub(HUB=long, EMBED=True)
    found = set()
    for loc in etree.fromstring(client.get("/sitemap.xml").content).iterfind("*/{*}loc"):
        content = client.get(loc.text).content
        assert len(content) <= 2_000
        root = etree.fromstring(content)
        links = [(link.get("rel"), link.get("href")) for link in root.iterfind(ATOM)]
        assert links == [("hub", long), ("self", loc.text)]
        found |= {url.text for url in root.iterfind("*/{*}loc")}
    assert found == before.locs
    websub(HUB=long)
    assert crawl(client).locs == before.locs


def test_exactly_the_topics_whose_date_moved_are_published(client, hub, clock):
    pages = bulk_posts(7)
    assert told(hub, clock) == []
    for change in (
        lambda: edit(pages[0], title="Moves to the newest file"),
        pages[2].delete,
        pages[3].delete,
        lambda: (post("new"), pages[4].delete()),
    ):
        before = {(file.loc, file.modified) for file in crawl(client).files}
        clock.advance(seconds=1)
        change()
        moved = [f.loc for f in crawl(client).files if (f.loc, f.modified) not in before]
        assert told(hub, clock) == [*moved, INDEX, *FEEDS]
    assert told(hub, clock) == []


def test_a_round_that_fails_goes_on_where_it_stopped(client, hub, clock):
    pages = bulk_posts(4)
    files = [file.loc for file in crawl(client).files]
    clock.advance(seconds=1)
    pages[0].delete()
    pages[2].delete()
    hub.script = [204, 503]
    assert told(hub, clock) == files[:1]
    assert told(hub, clock) == [files[1], INDEX, *FEEDS]


def test_an_index_that_has_gone_is_not_published(client, hub, clock):
    page = post("a")
    crawl(client)
    page.delete()
    assert told(hub, clock) == []


@pytest.mark.parametrize(
    "options",
    [{}, {"HUB": "hub.example"}, {"HUB": "https://me:pw@hub.example/"}, {"HUB": "https://a/\nb"}],
)
def test_a_bad_hub_is_reported_and_not_advertised(client, websub, options):
    websub(**options)
    (found,) = (m for m in checks.run_checks(tags=["xmlsitemap"]) if m.id == "xmlsitemap.E203")
    assert "HUB is not" in found.msg
    post("a")
    assert "Link" not in client.get("/sitemap.xml")
