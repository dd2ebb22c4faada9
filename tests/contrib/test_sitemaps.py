"""register_sitemaps(), with what django.contrib.sitemaps itself serves as the oracle."""

from datetime import UTC, datetime

import pytest
from django.contrib.flatpages.models import FlatPage
from django.contrib.flatpages.sitemaps import FlatPageSitemap
from django.contrib.sitemaps import GenericSitemap, views
from django.contrib.sites.models import Site
from django.db import connection
from django.http import Http404
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from lxml import etree

from django_xmlsitemap import explain, set_rule
from django_xmlsitemap.contrib.sitemaps import register_sitemaps
from django_xmlsitemap.exceptions import RegistrationError
from tests.contrib import sections as s
from tests.helpers import SITE, blog, bulk_posts, command, crawl, edit, fetch, post, sync
from tests.testapp.models import Category, Comment, Owner, Post, Tag

pytestmark = pytest.mark.django_db
KINDS = {
    "class": s.Blog,
    "instance": s.InCategory("news"),
    "factory": lambda: s.InCategory("news"),
    "generic": GenericSitemap(
        {
            "queryset": Post.objects.filter(published=True).order_by("pk"),
            "date_field": "updated_at",
        },
        priority=0.6,
        changefreq="weekly",
    ),
    **{
        kind.__name__: kind
        for kind in (
            *(s.ByMethod, s.Static, s.Listed, s.Sliced, s.United, s.Values, s.Joined, s.Narrow),
            *(s.Translated, s.Alternates, s.WithDefault, s.StaticTranslated),
            *(s.Rewritten, s.OwnUrls, s.OwnQuery),
        )
    },
}


def djangos(sitemaps):
    """Every <url> on every page of Django's view, by location."""
    found = {}
    for number in range(1, 100):
        request = RequestFactory().get("/sitemap.xml", {"p": number}, secure=True)
        try:
            response = views.sitemap(request, sitemaps).render()
        except Http404:
            break
        urls = etree.fromstring(response.content)
        found.update({url.findtext("{*}loc"): url for url in urls})
    return found


def links(url):
    return {(link.get("hreflang").lower(), link.get("href")) for link in url.iterfind("{*}link")}


def agree(client, sitemaps):
    theirs, ours = djangos(sitemaps), crawl(client)
    assert ours.locs == set(theirs)
    for url in ours.urls:
        other = theirs[url.loc]
        assert (url.lastmod and url.lastmod[:10]) == other.findtext("{*}lastmod")
        assert url.changefreq == other.findtext("{*}changefreq", url.changefreq)
        assert float(url.priority) == float(other.findtext("{*}priority", url.priority))
        assert links(url.element) == links(other)
    return ours


def day(number):
    return datetime(2024, 3, number, 9, 30, tzinfo=UTC)


@pytest.fixture
def posts(db):
    news = Category.objects.create(slug="news", owner=Owner.objects.create())
    tags = [Tag.objects.create(slug=slug) for slug in "xy"]
    slugs = ["a", "café", "q&a", "undated", "drafted!"]
    rows = [post(slug, views=n, category=news) for n, slug in enumerate(slugs)]
    for n, row in enumerate(rows):
        edit(row, updated_at=None if n == 3 else day(n + 1), published=n != 4)
        row.tags.set(tags)
    return rows


@pytest.mark.parametrize("kind", KINDS)
def test_the_output_is_djangos_after_every_change(adopt, client, posts, kind):
    sitemaps = {"section": KINDS[kind]}
    adopt(sitemaps)
    assert agree(client, sitemaps).urls
    edit(posts[0], published=False)
    agree(client, sitemaps)
    edit(posts[4], published=True)
    agree(client, sitemaps)
    edit(posts[2], slug="renamed", updated_at=day(20))
    agree(client, sitemaps)
    posts[1].delete()
    agree(client, sitemaps)
    assert sync() == (0, 0, 0)


def test_flatpages_follow_their_sites_and_their_login(adopt, client, site):
    other = Site.objects.create(pk=2, domain="other.example")
    pages = [FlatPage.objects.create(url=f"/{name}/") for name in ("a", "b", "c")]
    site.flatpage_set.add(*pages[:2])
    other.flatpage_set.add(*pages)
    sitemaps = {"flatpages": FlatPageSitemap}
    adopt(sitemaps)
    assert agree(client, sitemaps).paths == {"/pages/a/", "/pages/b/"}
    edit(pages[0], registration_required=True)
    pages[2].sites.add(site)
    site.flatpage_set.remove(pages[1])
    assert agree(client, sitemaps).paths == {"/pages/c/"}
    set_rule(page=pages[2], include=False)
    assert not crawl(client).urls


class WithComments(s.Blog):
    def items(self):
        return super().items().filter(pk__in=Comment.objects.filter(approved=True).values("post"))


@pytest.mark.parametrize(
    ("sitemap", "withdraw"),
    [
        (s.Blog, lambda row: edit(row, published=False)),
        (s.Listed, lambda row: edit(row, published=False)),
        (s.Sliced, lambda row: row.delete()),
        (s.InCategory("news"), lambda row: edit(row.category, slug="olds")),
        (s.InCategory("news"), lambda row: edit(row.category.owner, active=False)),
        (s.InCategory("news"), lambda row: row.category.delete()),
        (s.Joined, lambda row: row.tags.clear()),
        (s.Joined, lambda row: [edit(tag, public=False) for tag in row.tags.all()]),
        (WithComments, lambda row: edit(row.comments.get(), approved=False)),
    ],
)
def test_a_withdrawn_page_is_in_no_later_file(adopt, client, posts, sitemap, withdraw):
    Comment.objects.create(post=posts[0])
    adopt({"blog": sitemap})
    file = crawl(client).file_of("/blog/a/")
    withdraw(posts[0])
    assert "/blog/a/" not in fetch(client, file)


class BelowCategory(s.Blog):
    def location(self, obj):
        return f"/{obj.category.slug}/{obj.pk}/"


def test_a_location_follows_a_row_that_the_queryset_never_mentions(adopt, client, posts):
    adopt({"blog": BelowCategory})
    crawl(client)
    edit(posts[0].category, slug="olds")
    assert f"/olds/{posts[0].pk}/" in agree(client, {"blog": BelowCategory}).paths


def test_a_silent_withdrawal_is_caught(adopt, client, clock, posts):
    adopt({"blog": s.Blog})
    file = crawl(client).file_of("/blog/a/")
    Post.objects.filter(slug="a").update(published=False)
    clock.advance(seconds=61)
    assert "/blog/a/" not in fetch(client, file)


@pytest.mark.parametrize("sitemap", [s.Blog, s.Alternates, s.Rewritten])
def test_the_admin_toggle_withdraws_all_urls_of_a_row(adopt, admin_client, client, sitemap):
    row, _ = post("a"), post("b")
    adopt({"blog": sitemap})
    before = crawl(client).paths
    form = f"/admin/testapp/post/{row.pk}/change/"
    assert b'name="sitemap_include"' in admin_client.get(form).content
    action = {"action": "exclude_from_sitemap", "_selected_action": row.pk}
    assert admin_client.post("/admin/testapp/post/", action).status_code == 302
    assert crawl(client).paths == {path for path in before if "/a/" not in path} != before


@pytest.mark.parametrize("sitemap", [s.Blog, s.Listed])
def test_one_bad_location_costs_one_page(adopt, client, sitemap):
    post("a"), post("no/slash"), post("b")
    adopt({"blog": sitemap})
    assert crawl(client).paths == blog("a", "b")


def test_the_site_decides_the_scheme(adopt, client):
    post("a")
    adopt({"blog": type("Old", (s.Blog,), {"protocol": "http"})})
    assert crawl(client).locs == {f"{SITE}/blog/a/"}


def test_x_default_keeps_a_language_that_is_no_prefix(adopt, client):
    class Docs(s.StaticTranslated):
        def location(self, item):
            return "/docs" + super().location(item)

    adopt({"docs": Docs})
    assert ("x-default", f"{SITE}/docs/en/help/") in links(crawl(client)["/docs/de/help/"].element)


def test_options_name_a_model_that_items_hides(adopt, client, posts):
    class Hidden(s.Blog):
        def items(self):
            return super().items().filter(category=Category.objects.get(slug="news"))

    adopt({"blog": Hidden}, {"blog": {"model": Post, "name": "posts"}})
    agree(client, {"blog": Hidden})
    set_rule(page=posts[0], include=False)
    assert not explain("/blog/a/").listed
    assert explain("/blog/undated/").provider == "posts"
    assert client.get("/sitemap-blog.xml").status_code == 301


@pytest.mark.parametrize("name", ["blog", "my blog", "статьи", "a/b", "blog-2024", 7, "x" * 150])
def test_known_addresses_redirect_to_the_index(adopt, client, name):
    post("a")
    adopt({"Blog": s.Static, name: s.Blog})
    assert crawl(client).paths == {"/", "/about/", "/blog/a/"}
    for path in (f"/sitemap-{name}.xml", f"/sitemap-{name}.xml?p=2", "/sitemap.xml?p=2"):
        response = client.get(path)
        assert (response.status_code, response["Location"]) == (301, f"{SITE}/sitemap.xml")
    assert client.get("/sitemap-unknown.xml").status_code == 404


def test_a_section_named_like_a_file_hides_no_file(adopt, client):
    post("a")
    adopt({"blog": s.Blog, "blog-1": s.Static, "blog-0": s.OwnUrls, "blog-99": s.Static})
    assert crawl(client).paths == {"/", "/about/", "/blog/a/", "/a/", "/b/"}
    assert client.get("/sitemap-blog-99.xml").status_code == 301


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([[s.Blog]], "takes a dict"),
        ([{"blog": "blog.sitemaps.Blog"}], "not a Sitemap"),
        ([{"ok": s.Blog, "blog": Post}], "not a Sitemap"),
        ([{"blog": s.Blog}, {"blgo": {}}], "'blgo', which is not in"),
    ],
)
def test_mistakes_are_named_and_register_nothing(client, arguments, cause):
    post("a")
    with pytest.raises(RegistrationError, match=cause):
        register_sitemaps(*arguments)
    assert not crawl(client).urls


@pytest.mark.parametrize("sitemap", [s.Blog, BelowCategory, s.Narrow, s.Rewritten, s.Listed])
def test_queries_grow_by_batches(adopt, sitemap):
    bulk_posts(2000, category=Category.objects.create(slug="c"))
    adopt({"blog": sitemap})
    with CaptureQueriesContext(connection) as queries:
        assert sync()[0] >= 2000
    assert len([query for query in queries if "testapp_" in query["sql"]]) <= 20
    assert len(queries) < 250


def test_an_edit_reads_one_row(adopt, client):
    read = []

    class Counting(s.Blog):
        def location(self, obj):
            read.append(obj.slug)
            return super().location(obj)

    rows = bulk_posts(30)
    adopt({"blog": Counting})
    crawl(client)
    read.clear()
    edit(rows[3], updated_at=day(1))
    command("run")
    assert set(read) == {"p3"}
    assert crawl(client)["/blog/p3/"].modified == day(1)
