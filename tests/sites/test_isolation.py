"""Several sites in one project."""

import json

import pytest
from django.core.management import CommandError

from django_xmlsitemap import explain, set_rule, views
from tests.features.notifications import engines
from tests.features.notifications.standin import StandIn
from tests.helpers import command, crawl, edit, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


class OwnPosts(Posts):
    """A post belongs to the site that its body names."""

    sites = "__all__"

    def get_queryset(self):
        return super().get_queryset().filter(body=self.site.name)


@pytest.fixture
def two(configure, provide):
    configure(SITES=[{"NAME": name, "URL": f"https://{name}.example"} for name in "ab"])
    provide(OwnPosts)
    return post("one", body="a"), post("two", body="b")


def locs(client, host, index="/sitemap.xml", **request):
    return crawl(client, index, HTTP_HOST=host, **request).locs


def robots(rf, host):
    return views.robots_txt(rf.get("/robots.txt", HTTP_HOST=host)).content.decode()


def test_each_host_sees_only_its_own(two, client):
    for _ in range(2):
        assert locs(client, "a.example") == {"https://a.example/blog/one/"}
        assert locs(client, "b.example") == {"https://b.example/blog/two/"}
    for name in ("sitemap.xml", "sitemap-posts-1.xml"):
        assert client.get(f"/{name}", HTTP_HOST="c.example").status_code == 404
        etag = client.get(f"/{name}", HTTP_HOST="a.example")["ETag"]
        other = client.get(f"/{name}", HTTP_HOST="b.example", HTTP_IF_NONE_MATCH=etag)
        assert other.status_code == 200


def test_a_page_moves_between_sites(two, client):
    command("run")
    edit(two[0], body="b")
    assert locs(client, "a.example") == set()
    assert len(locs(client, "b.example")) == 2


def test_a_rule_for_one_site_leaves_the_other_alone(two, client, provide):
    provide(Pages, sites="__all__", pages=["/about/"])
    set_rule(path="/about/", site="b", include=False)
    assert "https://a.example/about/" in locs(client, "a.example")
    assert locs(client, "b.example") == {"https://b.example/blog/two/"}
    assert explain("https://a.example/about/").listed
    assert not explain("https://b.example/about/").listed


def test_statistics_are_per_site(two, client):
    command("run")

    def figures(name):
        return json.loads(command("status", "--json", "--site", name))["sites"]

    before = figures("a"), figures("b")
    client.get("/sitemap.xml", HTTP_HOST="a.example", HTTP_USER_AGENT="Googlebot/2.1")
    assert figures("a") != before[0]
    assert figures("b") == before[1]


def test_notifications_are_per_site(two, configure, clock):
    engine = StandIn(engines.indexnow)
    try:
        configure(NOTIFIERS={"engine": engines.options(engine)})
        command("run")
        for page in two:
            edit(page, title="New")
        command("run")
        clock.advance(hours=1)
        command("run")
    finally:
        engine.close()
    assert sorted((r.json["host"], r.json["urlList"]) for r in engine.requests) == [
        ("a.example", ["https://a.example/blog/one/"]),
        ("b.example", ["https://b.example/blog/two/"]),
    ]


@pytest.mark.parametrize(("typed", "sent"), [("shop", "shop"), ("l'été x", "l'%C3%A9t%C3%A9%20x")])
def test_a_site_at_a_sub_path_owns_what_lies_below_it(configure, provide, client, typed, sent):
    configure(SITES=["https://a.example", f"https://a.example/{typed}"])
    provide(Pages, sites="__all__", pages=["/about/", f"/{typed}/tea/"])
    assert locs(client, "a.example") == {"https://a.example/about/"}
    assert locs(client, "a.example", f"/{sent}/sitemap.xml") == {f"https://a.example/{sent}/tea/"}
    assert client.get("/other/sitemap.xml", HTTP_HOST="a.example").status_code == 404


def test_sites_mounted_under_a_script_name(configure, provide, client):
    configure(SITES=["https://a.example/app/", "https://b.example/app/"])
    provide(Pages, sites="__all__", pages=["tea/"])
    index = client.get("/sitemap.xml", HTTP_HOST="b.example", SCRIPT_NAME="/app")
    assert b"https://b.example/app/sitemap-pages-1.xml" in index.content


def test_an_international_domain_name(configure, provide, client, rf):
    configure(SITES=["https://a.example", "https://Bücher.example"])
    provide(Pages, sites="__all__", pages=["/", "https://bücher.example/neu/"])
    host = "xn--bcher-kva.example"
    crawled = crawl(client, HTTP_HOST=host)
    assert crawled.locs == {f"https://{host}/", f"https://{host}/neu/"}
    assert crawled.files[0].loc.startswith(f"https://{host}/")
    assert f"Sitemap: https://{host}/sitemap.xml" in robots(rf, host)


def test_behind_a_proxy(two, client, settings):
    expected = {"https://b.example/blog/two/"}
    for host in ("b.example:8000", "B.Example", "b.example."):
        assert locs(client, host) == expected
    assert locs(client, "app:8000", HTTP_X_FORWARDED_HOST="b.example") == set()
    settings.USE_X_FORWARDED_HOST = True
    assert locs(client, "app:8000", HTTP_X_FORWARDED_HOST="b.example") == expected


@pytest.mark.parametrize("names", ["b", "ab"])
def test_django_as_the_sitemap_server(two, configure, client, rf, names):
    server = "https://maps.example"
    configure(
        SITES=[
            {"NAME": n, "URL": f"https://{n}.example", "SITEMAP_URL": f"{server}/{n}"}
            for n in names
        ]
    )
    lines = [line for line in robots(rf, "b.example").splitlines() if line.startswith("Sitemap")]
    assert lines == [f"Sitemap: {server}/b/sitemap.xml"]
    crawled = crawl(client, "/b/sitemap.xml", HTTP_HOST="maps.example")
    assert crawled.locs == {"https://b.example/blog/two/"}
    assert crawled.files[0].loc.startswith(f"{server}/b/")
    assert client.get("/c/sitemap.xml", HTTP_HOST="maps.example").status_code == 404


def test_a_site_whose_provider_fails_does_not_stop_the_others(two, provide, client):
    def urls(self):
        raise OSError("The shop is down.")

    provide(Pages, sites=["a"], urls=urls)
    with pytest.raises(CommandError, match="pages on a"):
        command("run")
    assert locs(client, "b.example") == {"https://b.example/blog/two/"}
