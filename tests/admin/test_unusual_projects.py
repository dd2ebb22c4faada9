"""The admin with inherited models, and when something else is broken."""

import pytest
from django.db import OperationalError, connection

from django_xmlsitemap import ModelProvider
from django_xmlsitemap.catalog.standing import rows as standing_rows
from tests.helpers import bulk_posts, crawl, post
from tests.testapp.models import Novel, Series, Work
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db
WHY = "/admin/xmlsitemap/rule/why/"
ADD = "/admin/xmlsitemap/rule/add/"


def broken(age, changes, latest):
    raise ValueError("<b>no</b>")


@pytest.mark.parametrize("policy", ["broken", "missing"])
def test_a_broken_policy_is_named_in_the_form(provide, configure, client, editor, policy):
    provide(Posts)
    page = post("a")
    crawl(client)
    configure(HINT_POLICY=f"{__name__}.{policy}")
    form = editor.open(f"/admin/testapp/post/{page.pk}/change/")
    (section,) = form.find_class("xmlsitemap-section")
    assert "HINT_POLICY failed" in section.text_content()
    assert not section.xpath(".//b[text()='no']")


def test_the_entries_link_to_the_page_that_explains(staff):
    page = staff("view_entry").open("/admin/xmlsitemap/entry/")
    assert page.xpath("//ul[@class='object-tools']//a/@href") == [
        WHY,
        "/admin/xmlsitemap/entry/export/?",
    ]


def test_a_page_is_no_term_for_sharing_a_parent_with_one(provide, editor):
    rows = Novel.objects.filter(published=True)
    provide(ModelProvider, name="n", model=Novel, terms=["part_of"], get_queryset=lambda _: rows)
    Novel.objects.create(slug="out")
    Novel.objects.create(slug="draft", published=False)
    assert set(editor.column("/admin/testapp/novel/", "sitemap_state")) == {"Listed", "Not public"}


def test_a_subclass_can_be_chosen_as_a_page_type(provide, editor, client):
    provide(ModelProvider, name="works", model=Work)
    Novel.objects.create(slug="novel")
    Series.objects.create(slug="series")
    editor.submit(ADD, kind="model", model="testapp.novel", include="False")
    assert crawl(client).paths == {"/series/"}


def test_a_busy_catalog_is_reported_in_words(provide, editor):
    def busy(execute, sql, *args):
        if sql.startswith("UPDATE") and "xmlsitemap_lease" in sql:
            raise OperationalError("lock timeout")
        return execute(sql, *args)

    provide(Posts)
    post("a")
    form = editor.open(ADD)
    with connection.execute_wrapper(busy):
        asked = editor.client.get(WHY, {"url": "/blog/a/"})
        data = {"kind": "page", "page": "/blog/a/", "include": "False"}
        (token,) = set(form.xpath("//input[@name='csrfmiddlewaretoken']/@value"))
        saved = editor.client.post(ADD, {**data, "csrfmiddlewaretoken": token})
    assert "cannot be consulted just now" in editor.parse(asked).text_content()
    # Saving a rule takes no lock.
    assert saved.status_code == 302
    assert not crawl(editor.client).paths


def edit_without_the_sitemap(editor, page):
    url = f"/admin/testapp/post/{page.pk}/change/"
    assert editor.column("/admin/testapp/post/", "slug") == ["a"]
    assert not editor.open(url).find_class("xmlsitemap-section")
    editor.submit(url, title="Saved")
    page.refresh_from_db()
    assert page.title == "Saved"


@pytest.mark.parametrize(
    ("name", "missing"),
    [("xmlsitemap_rule", "xmlsitemap_none"), ("anchor_length", "none"), ("job_warnings", "none")],
)
def test_the_projects_admin_works_before_migrate(provide, editor, name, missing):
    provide(Posts)
    page = post("a")
    with connection.execute_wrapper(lambda run, sql, *args: run(sql.replace(name, missing), *args)):
        edit_without_the_sitemap(editor, page)


def test_the_projects_admin_works_when_the_sites_cannot_be_listed(provide, configure, editor):
    provide(Posts)
    page = post("a")
    configure(SITES=lambda: 1 / 0)
    edit_without_the_sitemap(editor, page)


def test_a_list_does_not_wait_for_all_its_slow_drafts(provide, editor, stopwatch):
    asked = []

    def location(self, obj):
        asked.append(obj.pk)
        stopwatch.advance(standing_rows._DRAFT_SECONDS / 5)
        return f"/blog/{obj.slug}/"

    provide(Posts, location=location)
    bulk_posts(60, published=False)
    states = editor.column("/admin/testapp/post/", "sitemap_state")
    assert set(states) == {"Not public", "Not listed"}
    assert len(asked) < 30
