"""A provider runs on one site, and gives URLs that lie on another."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import Url, explain, set_rule
from django_xmlsitemap.catalog.standing.rows import of_rows
from django_xmlsitemap.models import Section
from django_xmlsitemap.testing import listed_urls
from tests.features.notifications import engines
from tests.features.notifications.standin import StandIn
from tests.helpers import command, crawl, edit, post
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
WWW, DOCS, SHOP = (f"https://{name}.example" for name in ("www", "docs", "shop"))


class Spread(Posts):
    """A post's body is the start of its address."""

    def location(self, obj):
        assert self.site.name == "www"
        return f"{obj.body}/{obj.slug}/"


@pytest.fixture(autouse=True)
def sites(configure):
    configure(
        SITES=[{"NAME": url[8:].partition(".")[0], "URL": url} for url in (WWW, DOCS, SHOP)],
        REQUEST_BUDGET=timedelta(minutes=10),
    )


@pytest.fixture
def spread(provide):
    post("home"), post("guide", body=DOCS)
    return provide(Spread)


def crawled(client, site):
    return crawl(client, HTTP_HOST=site.removeprefix("https://"))


def locs(client, site):
    return crawled(client, site).locs


def test_each_url_is_listed_on_its_site_whichever_is_asked_first(client, spread):
    assert locs(client, DOCS) == {f"{DOCS}/guide/"}
    assert locs(client, WWW) == {f"{WWW}/home/"}
    assert locs(client, SHOP) == set()
    assert not Section.objects.filter(site__name="shop", provider="posts").exists()


def test_a_plain_providers_paths_stay_its_own_sites(client, provide):
    provide(Pages, pages=["/about/", Url(f"{DOCS}/guide/", images=["/logo.png"])])
    (url,) = crawled(client, DOCS).urls
    assert url.loc == f"{DOCS}/guide/"
    assert url.element.findtext("{*}image/{*}loc") == f"{WWW}/logo.png"


def test_a_site_at_a_sub_path_gets_the_pages_below_it(client, provide, configure):
    configure(SITES=[WWW, f"{WWW}/shop/"])
    provide(Pages, pages=["/about/", "/shop/tea/"])
    assert crawl(client, "/shop/sitemap.xml", HTTP_HOST="www.example").paths == {"/shop/tea/"}
    assert locs(client, WWW) == {f"{WWW}/about/"}


def test_explain_finds_it(spread):
    assert explain(f"{DOCS}/guide/").listed


def test_explain_names_a_provider_that_leaves_it_out_when_it_runs_for_its_site(provide):
    provide(Pages, sites="__all__", urls=lambda self: [f"{DOCS}/{self.site.name}/"])
    command("sync")
    output = command("explain", f"{DOCS}/www/")
    assert "gives this URL only when it runs for the site 'www'" in output


def test_editors_see_each_url_once(spread):
    command("sync")
    found = of_rows("testapp.post", [str(row.pk) for row in Post.objects.all()])
    shown = sorted((each.url, each.listed) for urls in found.values() for each in urls)
    assert shown == [(f"{DOCS}/guide/", True), (f"{WWW}/home/", True)]


def test_listed_urls_finds_it(spread):
    assert listed_urls("docs") == [f"{DOCS}/guide/"]


def test_the_commands_show_it(spread):
    assert f"posts on {DOCS}/: 1 added" in command("sync")
    (docs,) = json.loads(command("status", "--json", "--site", "docs"))["sites"]
    assert "posts" in [provider["name"] for provider in docs["providers"]]
    assert "Would add 0, move 0 and remove 0" in command("sync", "--dry-run")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"published": False}, set()),
        ({"slug": "manual"}, {f"{DOCS}/manual/"}),
        ({"body": ""}, set()),
        ({"body": SHOP}, set()),
    ],
    ids=str,
)
def test_its_file_follows_a_change_that_sends_no_signal(client, spread, change, expected):
    post("other", body=DOCS)
    (file,) = crawled(client, DOCS).files
    Post.objects.filter(slug="guide").update(**change)
    assert "/guide/" not in client.get(file.path, HTTP_HOST="docs.example").text
    assert locs(client, DOCS) == {f"{DOCS}/other/", *expected}


def test_a_page_moves_between_sites(client, spread):
    for site in (DOCS, SHOP, WWW, DOCS):
        edit(Post.objects.get(slug="guide"), body=site)
        for each in (SHOP, DOCS, WWW):
            assert (f"{each}/guide/" in locs(client, each)) == (each == site)


def test_rules_reach_it(client, spread):
    assert locs(client, DOCS)
    set_rule(path=f"{DOCS}/guide/", include=False)
    assert locs(client, DOCS) == set()


def test_it_follows_its_provider_through_deploys(client, spread, provide, clock):
    before = crawled(client, DOCS)
    provide.remove(spread)
    assert locs(client, DOCS) == set()
    for options in ({"priority": 0.1}, {"priority": 0.2}, {"priority": 0.3, "sites": ["www"]}):
        clock.advance(hours=1)
        provider = provide(Spread, **options)
        url = crawled(client, DOCS)["/guide/"]
        assert (url.priority, url.lastmod) == (str(options["priority"]), before["/guide/"].lastmod)
        provide.remove(provider)


def test_a_guest_may_become_the_sites_own(client, provide):
    provider = provide(Pages, pages=["/about/", f"{DOCS}/guide/"])
    assert locs(client, DOCS) == {f"{DOCS}/guide/"}
    provider.sites = "__all__"
    assert locs(client, DOCS) == {f"{DOCS}/about/", f"{DOCS}/guide/"}
    provider.sites = None
    assert locs(client, DOCS) == {f"{DOCS}/guide/"}


def test_a_worker_alone_finds_it_and_tells_search_engines(spread, configure, clock):
    engine = StandIn(engines.indexnow)
    try:
        configure(NOTIFIERS={"engine": engines.options(engine)})
        command("run")
        edit(Post.objects.get(slug="guide"), title="New")
        for _ in range(2):
            command("run")
            clock.advance(hours=1)
    finally:
        engine.close()
    assert [request.json["urlList"] for request in engine.requests] == [[f"{DOCS}/guide/"]]


def test_looking_for_guests_costs_the_same_for_any_number_of_sites(client, provide, configure):
    provide(Pages, pages=["/about/"])

    def queries(count):
        configure(SITES=[WWW, *(f"https://s{n}.example" for n in range(count))])
        command("run"), locs(client, "s0.example")
        with CaptureQueriesContext(connection) as captured:
            command("run")
            locs(client, "s0.example")
        return len(captured)

    assert queries(2) == queries(10)


def test_a_request_does_not_go_on_with_another_sites_long_build(client, provide, stopwatch):
    read = []

    def location(self, obj):
        read.append(obj.slug)
        stopwatch.advance(25)  # Three rows take over a tenth of the budget.
        return obj.get_absolute_url()

    provide(Posts, location=location)
    provide(Pages, sites=["shop"], pages=["/basket/"])
    for number in range(20):
        post(f"p{number}")
    for _ in range(4):
        assert locs(client, SHOP) == {f"{SHOP}/basket/"}
    assert len(read) == 3
