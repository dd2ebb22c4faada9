from datetime import date
from uuid import uuid4

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import ModelProvider, set_rule
from django_xmlsitemap.models import Rule
from tests.helpers import blog, bulk_posts, crawl, post
from tests.testapp import models
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db
POSTS = "/admin/testapp/post/"


@pytest.fixture(autouse=True)
def posts(provide, client, db):
    provide(Posts, terms=("category", "tags"))
    post("other")
    crawl(client)


def listing(obj):
    return f"/admin/testapp/{obj._meta.model_name}/"


def form_of(obj):
    return f"{listing(obj)}{obj.pk}/change/"


def section(page):
    return " ".join(page.find_class("xmlsitemap-section")[0].text_content().split())


@pytest.mark.parametrize("model", [models.Post, models.Review, models.FeaturedPost])
def test_unticking_withdraws_a_page_and_ticking_leaves_no_rule(editor, client, model):
    url = form_of(model.objects.create(slug="a"))
    editor.submit(url, slug="b")
    assert not Rule.objects.exists()

    editor.submit(url, sitemap_include=None)
    assert crawl(client).paths == blog("other")
    assert "excludes it" in section(editor.open(url))
    assert LogEntry.objects.filter(content_type__model="rule").count() == 1

    editor.submit(url, sitemap_include="on")
    assert crawl(client).paths == blog("other", "b")
    assert not Rule.objects.exists()


def test_the_add_form_stores_only_what_was_chosen(editor, client):
    editor.submit(f"{POSTS}add/", slug="plain")
    assert not Rule.objects.exists()
    editor.submit(f"{POSTS}add/", slug="hidden", sitemap_include=None)
    editor.submit(f"{POSTS}add/", slug="low", sitemap_changefreq="never", sitemap_priority="0")
    crawled = crawl(client)
    assert crawled.paths == blog("other", "plain", "low")
    assert (crawled["/blog/low/"].changefreq, crawled["/blog/low/"].priority) == ("never", "0.0")


def test_a_copy_gets_the_values_on_the_screen(editor, client):
    set_rule(page=(page := post("a")), include=False)
    editor.submit(form_of(page), slug="copy", _saveasnew="1")
    assert models.Post.objects.filter(slug="copy").exists()
    assert crawl(client).paths == blog("other")


@pytest.mark.parametrize("priority", ["1.5", "-1", "nan", "high"])
def test_a_bad_priority_is_refused_and_the_other_choices_survive(editor, priority):
    url = form_of(post("a"))
    response = editor.submit(url, sitemap_priority=priority, sitemap_include=None)
    assert list(response.context["adminform"].form.errors) == ["sitemap_priority"]
    assert not Rule.objects.exists()
    editor.submit(url, editor.parse(response), sitemap_priority="")
    assert Rule.objects.get().include is False


def test_an_old_tab_or_a_post_without_the_section_changes_no_rule(editor, admin_client):
    url = form_of(page := post("a"))
    old_tab = editor.open(url)
    assert admin_client.post(url, {"slug": "a", "published": "on"}).status_code == 302
    assert not Rule.objects.exists()
    set_rule(page=page, include=False, priority=0.2)
    editor.submit(url, old_tab)
    assert list(Rule.objects.values_list("include", "priority")) == [(False, 0.2)]


def test_automatic_values_come_with_their_reasons(editor, clock):
    page = post("a", updated_at=clock.ago(days=15))
    shown = editor.open(form_of(page))
    assert "Automatic: weekly, because the page last changed 2 weeks" in section(shown)
    (link,) = shown.xpath("//div[@class='xmlsitemap-summary']//a/@href")
    assert "/blog/a/" in editor.open(link).text_content()
    set_rule(path="/blog/*", priority=0.25)
    assert "Automatic: 0.25, from the rule" in section(editor.open(form_of(page)))


def test_unticking_a_term_hides_its_pages_and_one_can_be_ticked_back(editor, client):
    tag, page = models.Tag.objects.create(slug="t"), post("a")
    models.Tag.objects.create(slug="u")
    tag.post_set.add(page, post("b"))
    editor.submit(form_of(tag), sitemap_include=None)
    assert crawl(client).paths == blog("other")
    assert editor.column(listing(tag), "__str__", in_sitemap="excluded") == ["t"]
    assert editor.column(listing(tag), "sitemap_state", in_sitemap="included") == ["Included"]

    editor.submit(form_of(page))
    assert Rule.objects.count() == 1
    editor.submit(form_of(page), sitemap_include="on")
    assert crawl(client).paths == blog("other", "a")


def test_ticking_lifts_an_exclusion_on_one_site(editor, client):
    set_rule(page=(page := post("a")), site="default", include=False)
    editor.submit(form_of(page), sitemap_include="on")
    assert crawl(client).paths == blog("other", "a")


@pytest.mark.parametrize(
    "permissions", [("view_post", "change_rule"), ("change_post",), ("view_post",)]
)
def test_without_both_permissions_the_section_is_only_shown(staff, permissions):
    user, page = staff(*permissions), post("a")
    set_rule(page=page, priority=0.25)
    shown = user.open(form_of(page))
    assert "0.25" in section(shown)
    assert not shown.xpath("//*[@name='sitemap_include']")
    user.submit(form_of(page), sitemap_priority="1", **{"initial-sitemap_include": "True"})
    user.act(POSTS, "exclude_from_sitemap", [page])
    assert list(Rule.objects.values_list("include", "priority")) == [(None, 0.25)]


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        (models.IntegerPage, [1, 2]),
        (models.IntegerPage, [-1, 2**62]),
        (models.StringPage, ["a/b_c", "007"]),
        (models.UuidPage, [uuid4(), uuid4()]),
        (models.DatePage, [date(2020, 1, 1), date(2020, 1, 2)]),
    ],
)
def test_actions_column_and_filter_take_any_key(editor, client, provide, model, keys):
    provide(ModelProvider, name="keyed", model=model)
    out, kept = (model.objects.create(pk=key, slug=f"k{n}") for n, key in enumerate(keys))
    url = listing(out)
    crawl(client)
    editor.act(url, "exclude_from_sitemap", [out])
    assert crawl(client).paths == {"/k1/", "/blog/other/"}
    for value in ("excluded", "unlisted"):
        assert editor.column(url, "sitemap_state", in_sitemap=value) == ["Excluded by a rule"]
    assert editor.column(url, "sitemap_state", in_sitemap="listed") == ["Listed"]
    editor.act(url, "include_in_sitemap", [out, kept])
    assert editor.column(url, "sitemap_state") == ["Listed", "Listed"]
    assert not Rule.objects.exists()


@pytest.mark.parametrize("url", [POSTS, "/admin/testapp/featuredpost/", "/admin/testapp/tag/"])
def test_the_column_costs_no_query_per_row(editor, client, url):
    def queries(rows):
        for n in range(rows):
            post(f"p{rows}-{n}")
            models.Tag.objects.create(slug="t")
        crawl(client)
        with CaptureQueriesContext(connection) as captured:
            assert len(editor.column(url, "sitemap_state")) >= rows
        return len(captured)

    assert queries(1) == queries(10)


def test_an_editable_list_still_saves(editor):
    editor.submit(POSTS, _save="1", **{"form-0-title": "New"})
    assert models.Post.objects.get().title == "New"
    assert not Rule.objects.exists()


def test_too_large_a_selection_is_refused(editor):
    response = editor.act(POSTS, "exclude_from_sitemap", bulk_posts(1000)[:1], select_across=1)
    assert "at most 1000" in response.text
    assert not Rule.objects.exists()
