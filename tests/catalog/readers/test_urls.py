"""Which URLs come out, and how they are written: promise 5."""

import pytest
from django.urls import reverse_lazy
from django.utils import timezone, translation

from django_xmlsitemap import Url, explain
from tests.helpers import SITE, blog, command, crawl, items, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def two_sites():
    return ["https://a.example", "https://b.example"]


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("/find/?a=1&b=2", "/find/?a=1&b=2"),
        ("/find/?a=1&amp;b=2", "/find/?a=1&amp;b=2"),
        ("/thé/", "/th%C3%A9/"),
        ("/th%C3%A9/", "/th%C3%A9/"),
        ("/docs/año nuevo/?x=1", "/docs/a%C3%B1o%20nuevo/?x=1"),
        ("/100%/", "/100%25/"),
        ("/a%2Fb/", "/a%2Fb/"),
        ('/<b>"/', "/%3Cb%3E%22/"),
        ("/\U0001f30a/", "/%F0%9F%8C%8A/"),
        ("./b/c", "/b/c"),
        ("about/", "/about/"),
        (" /padded/\n", "/padded/"),
        (f"{SITE}/a/", "/a/"),
        ("HTTPS://Site.Example:443/A/", "/A/"),
        ("//site.example/a/", "/a/"),
        (SITE, "/"),
    ],
)
def test_a_location_is_absolute_and_encoded_once(client, provide, given, path):
    provide(Pages, pages=[given])
    assert crawl(client).locs == {SITE + path}


@pytest.mark.parametrize("given", ["/a[1]/?b[]=2", "/a\x08b/", "/a\ud800b/", "/a\x00b/", "/a#b#c"])
def test_odd_characters_leave_the_file_valid(client, provide, given):
    provide(Pages, pages=[given, "/good/"])
    assert "/good/" in crawl(client).paths


def test_a_reversed_url_is_not_encoded_again(client, provide):
    provide(Posts)
    post("café")
    assert crawl(client).paths == blog("caf%C3%A9")


def test_a_lazy_location_is_accepted(client, provide):
    provide(Pages, pages=[reverse_lazy("post", args=["lazy"])])
    assert crawl(client).paths == blog("lazy")


@pytest.mark.parametrize(
    ("site", "base"),
    [
        ("https://bücher.example", "https://xn--bcher-kva.example"),
        ("https://faß.example", "https://xn--fa-hia.example"),
        ("https://Site.Example/", SITE),
        ("http://localhost:8000", "http://localhost:8000"),
        ("http://[::1]:8000", "http://[::1]:8000"),
    ],
)
def test_the_sites_address_is_used_in_the_index_and_the_files(
    client, provide, configure, site, base
):
    configure(SITES=[site])
    provide(Pages, pages=["/a/", f"{site.rstrip('/')}/b/"])
    crawled = crawl(client, headers={"Host": "app:8000"})
    assert crawled.locs == {f"{base}/a/", f"{base}/b/"}
    assert crawled.files[0].loc.startswith(f"{base}/sitemap-")


@pytest.mark.parametrize(
    "outside",
    [
        "https://other.example/",
        "//other.example/a/",
        "http://site.example/a/",
        "https://site.example:8443/a/",
        "https://site.example.other.example/a/",
        "mailto:editor@site.example",
        "https://[broken/",
        "/blog/../",
        "/" + "long" * 520,
        "/" + "é" * 400,
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_url_that_the_site_cannot_list_is_left_out(client, provide, outside):
    provide(Pages, pages=[outside, "/good/"])
    assert crawl(client).paths == {"/good/"}
    explanation = explain(outside)
    assert not explanation.listed
    assert explanation.reason


def test_a_site_in_a_directory_lists_only_what_is_below_it(client, provide, configure):
    configure(SITES=[f"{SITE}/shop/"])
    provide(Pages, pages=["/shop/a/", "b/", "/shopping/", "/shop/../c/", "/d/"])
    (file,) = items(client.get("/sitemap.xml", SCRIPT_NAME="/shop"))
    assert file.loc.startswith(f"{SITE}/shop/sitemap-")
    served = items(client.get(file.path.removeprefix("/shop"), SCRIPT_NAME="/shop"))
    assert {url.path for url in served} == {"/shop/a/", "/shop/b/"}


def test_a_corrected_address_leaves_no_trace_and_moves_no_date(client, provide, configure, clock):
    configure(SITES=["https://example.com"])
    provide(Posts)
    post("a", updated_at=clock.ago(days=9))
    before = crawl(client)
    configure(SITES=[SITE])
    assert b"example.com" not in client.get(before.files[0].path).getvalue()
    after = crawl(client)
    assert after.locs == {f"{SITE}/blog/a/"}
    assert after.files[0].loc.startswith(SITE)
    assert after["/blog/a/"].lastmod == before["/blog/a/"].lastmod


@pytest.mark.parametrize("sites", [two_sites(), f"{__name__}.two_sites"])
def test_each_site_sees_only_its_own_pages(client, provide, configure, sites):
    configure(SITES=sites)
    provide(Pages, name="first", pages=["/a/"])
    provide(Pages, name="second", pages=["/b/"], sites=["https://b.example"])
    provide(Pages, name="both", pages=["/"], sites="__all__")
    for name in "abab":
        base = f"https://{name}.example"
        crawled = crawl(client, headers={"Host": f"{name}.example"})
        assert crawled.locs == {f"{base}/", f"{base}/{name}/"}
    assert client.get("/sitemap.xml", headers={"Host": "c.example"}).status_code == 404


def test_a_withdrawal_reaches_every_site(client, provide, configure):
    configure(SITES=two_sites())
    provide(Posts, sites="__all__")
    a, _ = post("a"), post("b")
    hosts = [{"Host": "a.example"}, {"Host": "b.example"}]
    assert [crawl(client, headers=host).paths for host in hosts] == [blog("a", "b")] * 2
    a.delete()
    assert [crawl(client, headers=host).paths for host in hosts] == [blog("b")] * 2


def test_the_visitor_who_builds_the_map_leaves_no_mark_on_it(client, admin_client, provide, clock):
    def urls(self):
        where = f"/{translation.get_language()}/{timezone.get_current_timezone_name()}/"
        yield Url(where, lastmod=clock.ago(days=3).replace(minute=0, second=0), priority=0.5)

    provide(Pages, urls=urls)
    with timezone.override("Asia/Tokyo"):
        first = crawl(admin_client, headers={"Accept-Language": "de", "Host": "app:8000"})
    assert first.locs == {f"{SITE}/en/UTC/"}
    assert crawl(client) == first
    with translation.override("ar"):
        command("sync")
    assert crawl(client) == first


def test_elements_come_in_the_schemas_order(client, provide, clock):
    provide(Pages, pages=[Url("/a/", lastmod=clock.ago(days=1), changefreq="daily", priority=1)])
    names = [child.tag.partition("}")[2] for child in crawl(client)["/a/"].element]
    assert names == ["loc", "lastmod", "changefreq", "priority"]
