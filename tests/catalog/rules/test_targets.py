"""What each kind of rule covers."""

import pytest
from django.contrib.auth.models import Group

from django_xmlsitemap import ModelProvider, Url, explain, set_rule
from django_xmlsitemap.exceptions import SitemapError
from tests.helpers import SITE, blog, crawl, edit, fetch, post
from tests.testapp import models
from tests.testapp.models import Category, FeaturedPost, Post, Review, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("kind", ["page", "path", "term", "model", "provider"])
def test_a_rule_withdraws_its_pages_at_once_and_gives_them_back(client, provide, kind):
    provide(Posts, terms=["category"])
    provide(Pages, pages=["/about/"])
    row = post("a", category=Category.objects.create(slug="x"))
    targets = {"page": row, "path": "/b*", "term": row.category, "model": Post, "provider": "posts"}
    file = crawl(client).file_of("/blog/a/")
    set_rule(**{kind: targets[kind]}, include=False)
    assert fetch(client, file) == set()
    assert crawl(client).paths == {"/about/"}
    answer = explain("/blog/a/")
    assert not answer.listed
    assert "rule" in answer.reason
    set_rule(**{kind: targets[kind]}, include=None)
    assert crawl(client).paths == {"/about/", "/blog/a/"}


@pytest.mark.parametrize(
    ("model", "key"),
    [
        (models.UuidPage, {"id": "0000000A00000000000000000000000B"}),
        (models.StringPage, {"id": "Ünï code"}),
        (models.DatePage, {"id": "2024-03-09"}),
        (models.MomentPage, {"id": "2024-03-09T10:00:00+02:00"}),
        (models.CompositePage, {"book": "x", "number": 1}),
    ],
)
def test_a_page_rule_works_with_any_primary_key(client, provide, model, key):
    provide(ModelProvider, name="keyed", model=model)
    row = model.objects.create(slug="a", **key)
    assert crawl(client).paths == {"/a/"}
    set_rule(page=row, include=False)
    assert crawl(client).paths == set()


def test_a_third_party_model_needs_nothing_of_its_own(client, provide):
    provide(ModelProvider, name="groups", model=Group, location=lambda self, g: f"/{g.name}/")
    hidden, _ = (Group.objects.create(name=name) for name in "ab")
    set_rule(page=hidden, include=False)
    set_rule(model="auth.Group", priority=0.2)
    assert {(url.path, url.priority) for url in crawl(client).urls} == {("/b/", "0.2")}


def test_a_term_rule_follows_membership_from_either_side(client, provide):
    provide(Posts, terms=["tags"])
    tag, a, b = Tag.objects.create(slug="t"), post("a"), post("b")
    set_rule(term=tag, include=False)
    for change, left in [
        (lambda: None, "ab"),
        (lambda: a.tags.add(tag), "b"),
        (lambda: tag.post_set.add(b), ""),
        (lambda: tag.post_set.remove(a), "a"),
        (b.tags.clear, "ab"),
        (lambda: tag.post_set.set([a, b]), ""),
        (tag.post_set.clear, "ab"),
        (lambda: a.tags.set([tag]), "b"),
        (tag.delete, "ab"),
    ]:
        change()
        assert crawl(client).paths == blog(*left)


def test_a_term_rule_covers_the_terms_own_pages(client, provide, monkeypatch):
    def urls_for(self, tag):
        return [Url(f"/tags/{tag}/"), Url(f"/tags/{tag}/?page=2")]

    monkeypatch.setattr(Tag, "get_absolute_url", lambda tag: f"/topics/{tag}/", raising=False)
    hidden, other = (Tag.objects.create(slug=slug) for slug in "tu")
    provide(ModelProvider, name="tags", model=Tag, urls_for=urls_for)
    provide(Pages, pages=["/topics/t/", "/topics/u/", Url("/t.rss", terms=[hidden, other])])
    assert len(crawl(client).paths) == 7
    set_rule(term=hidden, include=False)
    assert crawl(client).paths == {"/tags/u/", "/tags/u/?page=2", "/topics/u/"}


def test_a_term_is_not_mistaken_for_another_models_row_of_the_same_key(client, provide):
    provide(Posts, terms=["category", "tags"])
    post("a", pk=7, category=Category.objects.create(pk=7, slug="x"))
    set_rule(term=Tag.objects.create(pk=7, slug="t"), include=False)
    assert crawl(client).paths == blog("a")


def test_a_page_that_begins_to_raise_stays_excluded_by_its_term(client, provide):
    def urls_for(self, row):
        assert row.title != "broken"
        return [Url(row.get_absolute_url(), terms=[tag])]

    tag, row = Tag.objects.create(slug="t"), post("a")
    provide(Posts, urls_for=urls_for)
    set_rule(term=tag, include=False)
    assert crawl(client).paths == set()
    edit(row, title="broken")
    assert crawl(client).paths == set()
    set_rule(term=tag, include=None)
    assert crawl(client).paths == blog("a")


@pytest.mark.parametrize(
    ("listed", "ruled", "left"),
    [
        (Review, Post, []),
        (FeaturedPost, Post, []),
        (FeaturedPost, FeaturedPost, []),
        (Post, Review, ["plain"]),
        (FeaturedPost, Review, ["plain"]),
        (Post, FeaturedPost, ["plain", "review"]),
    ],
)
def test_a_page_type_covers_its_subclasses_and_proxies(client, provide, listed, ruled, left):
    provide(Posts, model=listed)
    post("plain")
    Review.objects.create(slug="review")
    assert "/blog/review/" in crawl(client).paths
    set_rule(model=ruled, include=False)
    assert crawl(client).paths == blog(*left)


def test_an_abstract_model_is_a_page_type(client, provide):
    provide(ModelProvider, name="keyed", model=models.UuidPage)
    models.UuidPage.objects.create(slug="a")
    assert crawl(client).paths == {"/a/"}
    set_rule(model=models.KeyedPage, include=False)
    assert crawl(client).paths == set()


@pytest.mark.parametrize("model", [Post, Review, FeaturedPost])
def test_a_page_is_the_same_whichever_class_loaded_it(client, provide, model):
    provide(Posts, model=Review)
    row = Review.objects.create(slug="a")
    crawl(client)
    set_rule(page=model.objects.get(), include=False)
    assert crawl(client).paths == set()
    set_rule(page=row, include=None)
    assert crawl(client).paths == blog("a")


PATHS = {
    *("/docs/", "/docs/a/", "/docs/a/b.pdf", "/docs-old/", "/Docs/", "/caf%C3%A9/", "/a%20b/"),
    *("/c++/", "/a.b/", "/axb/", "/(x)/", "/%5Bx%5D/", "/s/?q=1", "/s/", "/x*y/", "/50%25/"),
}


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("/docs/", {"/docs/"}),
        ("/docs", set()),
        ("  /docs/*\n", {"/docs/", "/docs/a/", "/docs/a/b.pdf"}),
        ("/docs/**/", {"/docs/a/"}),
        ("*.pdf", {"/docs/a/b.pdf"}),
        ("HTTPS://Site.Example:443/docs/a/*", {"/docs/a/", "/docs/a/b.pdf"}),
        (f"{SITE}/docs/#top", {"/docs/"}),
        ("/café/", {"/caf%C3%A9/"}),
        ("/caf%c3%a9*", {"/caf%C3%A9/"}),
        ("*é/", {"/caf%C3%A9/"}),
        ("/a b/", {"/a%20b/"}),
        ("/c++*", {"/c++/"}),
        ("/a.b*", {"/a.b/"}),
        ("/(x)/", {"/(x)/"}),
        ("/[x]*", {"/%5Bx%5D/"}),
        ("*?q=*", {"/s/?q=1"}),
        ("*?*", {"/s/?q=1"}),
        ("/x%2Ay/", {"/x*y/"}),
        ("/50%/*", {"/50%25/"}),
        ("*", PATHS),
    ],
)
def test_path_patterns_as_people_type_them(client, provide, pattern, covered):
    provide(Posts, location=lambda self, row: row.slug)
    Post.objects.bulk_create(Post(slug=path) for path in PATHS)
    assert crawl(client).paths == PATHS
    set_rule(path=pattern, include=False)
    assert PATHS - crawl(client).paths == covered


def test_two_spellings_of_a_pattern_are_one_rule(client, provide):
    provide(Pages, pages=["/café/a/"])
    set_rule(path=f"{SITE}/caf%C3%A9/**", include=False)
    assert crawl(client).paths == set()
    set_rule(path="/café/*", include=None)
    assert crawl(client).paths == {"/caf%C3%A9/a/"}


def test_a_path_rule_follows_the_address_and_not_the_row(client, provide):
    provide(Posts)
    row = post("a")
    set_rule(path="/blog/draft-*", include=False)
    for slug, expected in [("a", blog("a")), ("draft-a", set()), ("b", blog("b"))]:
        edit(row, slug=slug)
        assert crawl(client).paths == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one of"),
        ({"path": "/a/", "model": Post}, "exactly one of"),
        ({"page": Post(slug="new")}, "saved instance"),
        ({"page": models.CompositePage(book="x")}, "saved instance"),
        ({"page": "/blog/a/"}, "saved instance"),
        ({"term": Tag}, "saved instance"),
        ({"model": "testapp.Missing"}, "not a model"),
        ({"model": dict}, "not a model"),
        ({"provider": "post"}, "Registered: .*posts"),
        ({"provider": Post}, "name or class"),
        ({"path": ""}, "starts with /"),
        ({"path": "blog/*"}, "starts with /"),
        ({"path": "/a/../b"}, "^'/a/../b' has a dot segment"),
        ({"path": "/a\0"}, "control character"),
        ({"path": "/" + "a" * 3000}, "characters"),
        ({"path": "https://other.example/*"}, "outside the site"),
        ({"path": "/a/", "site": "shop"}, "No site is named 'shop'"),
        ({"path": "/a/", "site": ["default"]}, "No site is named"),
        ({"path": "/a/", "include": "no"}, "True, False or None"),
        ({"path": "/a/", "changefreq": "often"}, "always, hourly"),
        ({"path": "/a/", "changefreq": False}, "always, hourly"),
        ({"path": "/a/", "priority": 1.1}, "0.0 to 1.0"),
        ({"path": "/a/", "priority": float("nan")}, "0.0 to 1.0"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(client, provide, arguments, message):
    provide(Posts, location=lambda self, row: "/a/")
    post("a")
    with pytest.raises(SitemapError, match=message):
        set_rule(**{"include": False, **arguments})
    assert crawl(client).paths == {"/a/"}
