"""sitemap.atom and sitemap.rss."""

from datetime import UTC, date, datetime

import pytest
from lxml import etree

from django_xmlsitemap import Url
from django_xmlsitemap.publishing import feeds
from tests.helpers import SITE, bulk_posts, crawl, edit, post, sync
from tests.publishing.formats.reading import ATOM, locs
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
both = pytest.mark.parametrize("path", ["/sitemap.atom", "/sitemap.rss"])
HUB = "https://hub.example/?a=1&b=2"


def links(response, rel):
    found = etree.fromstring(response.content).iter(f"{ATOM}link")
    return [link.get("href") for link in found if link.get("rel") == rel]


@both
def test_the_latest_hundred_come_newest_first(client, provide, configure, clock, path):
    configure(MAX_URLS=50)
    provide(Posts)
    provide(Pages, pages=["/undated/", Url("/dated/", lastmod=clock.ago(days=1))])
    posts = bulk_posts(120, updated_at=clock.ago(days=9))
    crawl(client)
    edit(posts[0], title="New", updated_at=clock.ago(hours=1))
    listed = locs(client, path)
    assert listed[:2] == [f"{SITE}/blog/p0/", f"{SITE}/dated/"]
    assert len(set(listed)) == len(listed) == 100


@both
def test_the_latest_pages_are_found_in_any_file(client, provide, configure, clock, path):
    configure(MAX_URLS=500)
    provide(Pages, pages=[Url(f"/{n}/", lastmod=clock.ago(hours=n)) for n in range(2600)])
    sync()
    assert locs(client, path) == [f"{SITE}/{n}/" for n in range(100)]


def test_dates_that_are_scattered_over_many_files(client, provide, configure, clock):
    configure(MAX_URLS=10)
    ages = [n * 37 % 400 for n in range(400)]
    provide(Pages, pages=[Url(f"/{n}/", lastmod=clock.ago(hours=n)) for n in ages])
    sync()
    assert locs(client, "/sitemap.atom") == [f"{SITE}/{n}/" for n in range(100)]


def test_dates_in_other_zones_keep_their_order(client, provide, clock):
    dates = ["2026-03-09T20:00-08:00", "2026-03-10T11:00+09:00", "2026-03-10", "2026-03-09T23:00Z"]
    provide(Pages, pages=[Url(f"/{n}/", lastmod=at) for n, at in enumerate(dates)])
    assert locs(client, "/sitemap.atom") == [f"{SITE}/{n}/" for n in range(4)]


def test_those_that_replace_withdrawn_pages_are_checked_too(
    client, provide, configure, clock, monkeypatch
):
    monkeypatch.setattr(feeds, "LENGTH", 4)
    configure(MAX_URLS=2)
    provide(Posts)
    bulk_posts(16, updated_at=clock.ago(days=9))
    crawl(client)
    Post.objects.exclude(slug="p0").update(published=False)
    clock.advance(seconds=61)
    assert locs(client, "/sitemap.atom") == [f"{SITE}/blog/p0/"]


@pytest.mark.parametrize("use_tz", [True, False])
def test_dates_are_the_pages_own(client, provide, settings, use_tz):
    settings.USE_TZ, settings.TIME_ZONE, settings.LANGUAGE_CODE = use_tz, "Asia/Tokyo", "fr"
    at = datetime(2024, 3, 10, 23, tzinfo=UTC)
    provide(Pages, pages=[Url("/a/", lastmod=at), Url("/b/", lastmod=date(2024, 3, 9))])
    atom = etree.fromstring(client.get("/sitemap.atom").content)
    dates = [element.text for element in atom.iter(f"{ATOM}updated")]
    assert dates == [at.isoformat(), at.isoformat(), "2024-03-09T00:00:00+00:00"]
    rss = etree.fromstring(client.get("/sitemap.rss").content)
    assert rss.findtext("channel/item/pubDate") == "Sun, 10 Mar 2024 23:00:00 +0000"
    page = client.get("/sitemap-pages-1.html").text
    assert ">2024-03-10<" in page
    assert ">2024-03-09<" in page


@both
def test_a_site_without_dates_has_an_empty_feed(client, provide, path):
    provide(Pages, pages=["/"])
    assert locs(client, path) == []


@both
def test_an_external_hub_is_advertised(client, provide, configure, path):
    provide(Posts)
    post("a")
    assert links(client.get(path), "hub") == []
    configure(NOTIFIERS={"w": {"BACKEND": "django_xmlsitemap.notifiers.WebSub", "HUB": HUB}})
    response = client.get(path)
    assert (links(response, "hub"), links(response, "self")) == ([HUB], [SITE + path])
    assert response["Link"] == f'<{HUB}>; rel="hub", <{SITE}{path}>; rel="self"'


def test_the_built_in_hub_is_not_advertised(client, provide, configure):
    provide(Pages, pages=["/"])
    hub = {"BACKEND": "django_xmlsitemap.notifiers.Hub", "ALLOWED_HOSTS": ["indexer.example"]}
    configure(NOTIFIERS={"hub": hub})
    response = client.get("/sitemap.atom")
    assert (links(response, "hub"), response.get("Link")) == ([], None)


@pytest.mark.parametrize(("storage", "home"), [(None, "https://maps.example/a"), ("default", SITE)])
def test_a_feed_names_an_address_that_serves_it(client, provide, configure, storage, home):
    provide(Pages, pages=["/"])
    sites = [{"URL": SITE, "SITEMAP_URL": "https://maps.example/a/"}]
    configure(SITES=sites, EXPORT_STORAGE=storage)
    assert links(client.get("/sitemap.atom"), "self") == [f"{home}/sitemap.atom"]
