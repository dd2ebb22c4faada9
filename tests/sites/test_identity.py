"""A site without a NAME is known by its URL, and only then by its place in SITES."""

from itertools import permutations

import pytest
from django.core.checks import run_checks
from django.template import engines

from django_xmlsitemap import set_rule
from django_xmlsitemap.features.statistics.models import Fetch
from django_xmlsitemap.models import StoredUrl
from django_xmlsitemap.sites import get_sites
from django_xmlsitemap.views import robots_txt
from tests.helpers import command, crawl
from tests.testapp.providers import Pages

pytestmark = pytest.mark.django_db
A, B, C = (f"https://{name}.example" for name in "abc")
LINES = engines["django"].from_string("{% load xmlsitemap %}{% sitemap_lines %}")


def crawled(client, site):
    return crawl(client, HTTP_HOST=site.removeprefix("https://").rstrip("/"))


def hidden(client, site):
    return {"/a/", "/b/", "/c/"} - crawled(client, site).paths


@pytest.fixture
def deploy(configure, provide, clock):
    """A and B are built, and each has a rule that excludes the page of its own letter."""

    def to(*sites):
        clock.advance(hours=1)
        configure(SITES=[*sites])

    provide(Pages, sites="__all__", pages=["/a/", "/b/", "/c/"])
    to(A, B)
    set_rule(path=f"{A}/a/", include=False)
    set_rule(path=f"{B}/b/", include=False)
    command("run")
    return to


@pytest.mark.parametrize(
    "sites", [order for count in (1, 2, 3) for order in permutations([A, B, C], count)], ids=str
)
def test_each_site_keeps_its_rules_and_files_in_any_order(client, deploy, sites):
    before = {site: crawled(client, site) for site in (A, B)}
    deploy(*sites)
    command("run")
    for site in {A, B} & {*sites}:
        assert crawled(client, site) == before[site]
    if C in sites:
        # In the first site's place, it cannot be told from that site at a new domain.
        assert hidden(client, C) == ({"/a/"} if sites[0] == C and A not in sites else set())


def test_another_spelling_is_the_same_site(client, deploy):
    deploy(A, "HTTPS://B.example:443/")
    assert hidden(client, B) == {"/b/"}


@pytest.mark.parametrize("sites", [[B], [B, A]])
def test_a_site_that_became_the_first_takes_its_rules_to_a_new_domain(client, deploy, sites):
    deploy(*sites)
    command("sync")
    deploy(C, *sites[1:])
    assert hidden(client, C) == {"/b/"}
    deploy(C, A, B)
    assert [hidden(client, site) for site in (A, B, C)] == [{"/a/"}, set(), {"/b/"}]


def test_a_given_name_comes_before_the_url(client, deploy):
    deploy({"URL": C, "NAME": "default"}, A, B)
    assert [hidden(client, site) for site in (A, B, C)] == [set(), {"/b/"}, {"/a/"}]


def test_a_new_name_keeps_what_editors_chose(client, deploy):
    StoredUrl.objects.create(site="default", path="/typed/")
    for names in ("main", "shop"), ("www", "store"), ("main", "shop"):
        deploy({"URL": A, "NAME": names[0]}, {"URL": B, "NAME": names[1]})
        assert crawled(client, A).paths == {"/b/", "/c/", "/typed/"}
        assert crawled(client, B).paths == {"/a/", "/c/"}


def test_providers_stay_on_the_sites_that_they_name(client, deploy, provide):
    provide(Pages, name="main", sites=["default"], pages=["/main/"])
    provide(Pages, name="other", sites=[B], pages=["/other/"])
    deploy(B, A)
    assert run_checks(tags=["xmlsitemap"]) == []
    assert crawled(client, A).paths == {"/b/", "/c/", "/main/"}
    assert crawled(client, B).paths == {"/a/", "/c/", "/other/"}
    deploy(B)
    assert "/main/" in crawled(client, B).paths


def test_the_names_are_looked_up_once_and_not_by_checks_or_robots_txt(
    deploy, django_assert_num_queries, rf
):
    deploy(B, A)
    with django_assert_num_queries(0):
        run_checks(databases=[])
        assert f"{A}/sitemap.xml" in LINES.render(request=rf.get("/", HTTP_HOST="a.example"))
    assert [site.name for site in get_sites()] == [B, "default"]
    with django_assert_num_queries(0):
        get_sites()


def test_a_fetch_of_robots_txt_counts_for_its_own_site(deploy, rf):
    deploy(B, A)
    robots_txt(rf.get("/robots.txt", HTTP_HOST="a.example"))
    assert Fetch.objects.get().site == "default"
