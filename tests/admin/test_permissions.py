"""Our screens show and change no more of a project's rows than the project's own admin does."""

import pytest
from django.contrib import admin

from django_xmlsitemap import ModelProvider, set_rule
from django_xmlsitemap.models import Entry, Rule
from tests.helpers import SITE, blog, crawl, post
from tests.testapp.models import Novel, Post, Review, Series, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db

RULES, ENTRIES = "/admin/xmlsitemap/rule/", "/admin/xmlsitemap/entry/"


@pytest.fixture(autouse=True, params=["get_queryset", "for each row"])
def rows(request, db, client, provide, monkeypatch):
    """The admins of posts and tags keep the rows named "theirs" from everyone."""
    provide(Posts, terms=["tags"])
    provide(Pages, pages=["/about/"])
    for model in (Post, Tag):
        for slug in ("mine", "theirs"):
            model.objects.create(slug=slug)
        owner = admin.site.get_model_admin(model)
        if request.param == "get_queryset":
            mine = model.objects.exclude(slug="theirs")
            monkeypatch.setitem(vars(owner), "get_queryset", lambda request, rows=mine: rows.all())
            continue
        for name in ("has_view_permission", "has_change_permission"):

            def allows(request, obj=None, usual=getattr(owner, name)):  # noqa: B008
                return usual(request) and str(obj) != "theirs"

            monkeypatch.setitem(vars(owner), name, allows)
    crawl(client)


def search(user, kind):
    return user.client.get(f"{RULES}choices/{kind}/").json()["results"]


def test_the_search_finds_only_terms_that_the_user_may_view(staff):
    assert search(staff("add_rule"), "term") == []
    assert [found["text"] for found in search(staff("add_rule", "view_tag"), "term")] == [
        "Tag: mine"
    ]


def test_a_term_without_an_admin_takes_its_own_permission(staff, provide):
    provide(ModelProvider, name="novels", model=Novel, terms=["part_of"])
    series = Series.objects.create()
    Novel.objects.create(part_of=series)
    assert search(staff("add_rule", "view_novel"), "term") == []
    (found,) = search(staff("add_rule", "view_series"), "term")
    assert found["id"] == f"testapp.work:{series.pk}"


def test_the_search_finds_only_pages_that_the_user_may_view(staff):
    def paths(*permissions):
        return {url.removeprefix(SITE) for url in search(staff("add_rule", *permissions), "page")}

    assert paths() == {"/about/"}
    assert paths("view_post") == {"/about/"} | blog("mine")
    assert paths("view_entry") == {"/about/"} | blog("mine", "theirs")


def test_the_form_neither_names_nor_takes_a_hidden_term(staff):
    user = staff("add_rule", "view_tag")
    for tag in Tag.objects.all():
        data = {"kind": "term", "term": f"testapp.tag:{tag.pk}", "include": "False"}
        assert "theirs" not in user.submit(f"{RULES}add/", **data).text
        assert "theirs" not in user.client.get(f"{RULES}add/", data).text
    assert Rule.objects.get().target == str(Tag.objects.get(slug="mine").pk)


def test_a_rule_on_a_hidden_row_goes_by_its_key(staff):
    mine, theirs = Tag.objects.order_by("pk")
    Post.objects.get(slug="mine").tags.add(theirs)
    set_rule(term=mine, include=False)
    set_rule(term=theirs, include=False)
    user = staff("view_rule", "delete_rule", "view_tag")
    assert user.column(RULES, "applies_to") == [f"Tag {theirs.pk}", "Tag: mine"]
    rule = Rule.objects.get(target=theirs.pk)
    for view in (f"{rule.pk}/change/", f"{rule.pk}/delete/", "why/?url=/blog/mine/"):
        text = user.client.get(RULES + view).text
        assert f"Tag {theirs.pk}" in text
        assert "theirs" not in text


def test_the_entries_change_only_pages_that_the_user_may_change(staff, client):
    everything = crawl(client).paths
    viewer = staff("view_entry", "change_rule", "view_post")
    assert "3 pages were left" in viewer.act(ENTRIES, "exclude_selected", Entry.objects.all()).text
    author = staff("view_entry", "change_rule", "change_post")
    assert author.open(ENTRIES).xpath("//button[@name='_exclude']/@aria-label") == [
        "Exclude /blog/mine/"
    ]
    refused = author.submit(ENTRIES, _exclude=Entry.objects.get(path="/blog/theirs/").pk)
    assert "you may not change it" in refused.text
    assert crawl(client).paths == everything
    author.act(ENTRIES, "exclude_selected", Entry.objects.all())
    assert crawl(client).paths == everything - blog("mine")


def test_the_admin_of_a_subclass_is_enough(staff, client):
    Review.objects.create(slug="review")
    crawl(client)
    author = staff("view_entry", "change_rule", "change_review")
    author.act(ENTRIES, "exclude_selected", Entry.objects.all())
    assert crawl(client).paths == {"/about/"} | blog("mine", "theirs")


def test_other_peoples_rules_take_add_rule_too(staff):
    for row in [*Post.objects.order_by("pk"), post("gone")]:
        set_rule(page=row, include=False)
    Post.objects.filter(slug="gone").delete()
    set_rule(path="/docs/*", include=False)

    def statuses(user):
        urls = [f"{RULES}{rule.pk}/change/" for rule in Rule.objects.order_by("pk")]
        data = {"include": "True", "path": "/*"}
        return [user.submit(url, **data).status_code for url in urls]

    assert statuses(staff("change_rule", "change_post")) == [200, 403, 403, 403]
    assert Rule.objects.filter(include=True).count() == 1
    assert statuses(staff("change_rule", "add_rule")) == [200] * 4
    assert not Rule.objects.filter(include=False).exists()
