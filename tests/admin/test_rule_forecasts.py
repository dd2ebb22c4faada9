import pytest
from django.contrib.admin.models import LogEntry
from lxml import html

from django_xmlsitemap import set_rule
from django_xmlsitemap.models import Rule
from tests.helpers import SITE, bulk_posts, crawl, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db

RULES = "/admin/xmlsitemap/rule/"


@pytest.fixture(autouse=True)
def pages(provide, client, db):
    provide(Posts)
    provide(Pages, pages=["/guides/mint/", "/about/"])
    bulk_posts(8)
    crawl(client)


def add(editor, path, **values):
    return editor.submit(f"{RULES}add/", kind="path", path=path, **values)


@pytest.mark.parametrize(
    ("path", "values", "said"),
    [
        ("/guides/mint/", {"include": True}, "stays out, because the rule “/guides/*” wins"),
        ("/gides/*", {"include": False}, "no public page matches"),
        ("/about/", {"include": True}, "already in or out"),
        ("/about/", {"include": False}, "1 URL will leave"),
        ("/blog/*", {"priority": 0.2}, "covers 8 URLs"),
    ],
)
def test_the_form_says_what_the_rule_does(editor, path, values, said):
    set_rule(path="/guides/*", include=False)
    assert said in add(editor, path, _forecast=1, **values).text
    assert Rule.objects.count() == 1
    assert said in add(editor, path, **values).text
    assert Rule.objects.count() == 2


def test_emptying_the_map_needs_a_yes(editor):
    question = add(editor, "/*", include=False)
    assert "10 URLs will leave" in question.text
    assert f"{SITE}/about/" in question.text
    assert not Rule.objects.exists()
    (form,) = html.fromstring(question.text).xpath("//div[@id='content']//form")
    editor.client.post(f"{RULES}add/", dict(form.form_values()))
    assert not crawl(editor.client).paths
    change = f"{RULES}{Rule.objects.get().pk}/change/"
    assert editor.submit(change, priority=0.1).redirect_chain
    assert "8 URLs will join" in editor.submit(change, path="*/*t/").text


def test_lifting_an_inclusion_says_what_will_leave(editor):
    set_rule(provider=Posts.name, include=False)
    set_rule(path="/blog/*", include=True)
    rule = Rule.objects.get(kind="path")
    assert not editor.submit(f"{RULES}{rule.pk}/change/", path="/blog/p1/").redirect_chain
    assert "8 URLs will leave" in editor.client.get(f"{RULES}{rule.pk}/delete/").text
    assert "8 URLs will leave" in editor.act(RULES, "delete_selected", [rule]).text
    assert Rule.objects.get(kind="path").target == "/blog/*"


def test_a_forecast_needs_the_right_to_save(staff):
    client = staff("view_rule").client
    client.handler.enforce_csrf_checks = False
    data = {"kind": "path", "path": "/*", "include": False}
    assert "URL" not in client.post(f"{RULES}add/", {**data, "_forecast": 1}).text
    assert client.post(f"{RULES}add/", data).status_code == 403


@pytest.mark.parametrize(
    ("typed", "found"),
    [("FROST", "Post: frost"), ("café", "/café/*"), (f"{SITE}/caf%C3%A9/", "/café/*")],
)
def test_a_search_finds_what_the_list_shows(editor, typed, found):
    set_rule(page=post("frost"), include=False)
    set_rule(path="/café/*", include=False)
    assert editor.column(RULES, "applies_to", q=typed) == [found]


def test_recent_actions_name_the_page_of_a_rule_made_from_a_list(editor):
    editor.act("/admin/testapp/post/", "exclude_from_sitemap", [post("frost")])
    assert LogEntry.objects.get(content_type__model="rule").object_repr == "Post: frost"
