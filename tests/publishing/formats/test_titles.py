"""Titles are shown wherever people read, and are no news to a crawler."""

import csv

import pytest
from django.core import checks
from django.utils.functional import lazy
from django.utils.safestring import mark_safe
from django.utils.translation import get_language
from lxml import etree, html

from django_xmlsitemap import Url
from django_xmlsitemap.features.notifications.models import UrlChange
from django_xmlsitemap.models import Entry
from django_xmlsitemap.signals import files_changed
from tests.helpers import SITE, bulk_posts, crawl, edit, post, sync
from tests.testapp.models import Category, Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
ENTRIES = "/admin/xmlsitemap/entry/"
READERS = pytest.mark.parametrize(
    "options",
    [
        {},
        {"location_pattern": "/blog/{slug}/"},
        {"urls_for": lambda self, obj: [Url(obj.get_absolute_url())]},
    ],
    ids=["instances", "columns", "urls_for"],
)


def shown(client, provider="posts"):
    crawl(client)
    page = html.fromstring(client.get(f"/sitemap-{provider}-1.html").content)
    return [link.text_content() for link in page.xpath("//tbody/tr/th/a")]


@READERS
@pytest.mark.parametrize("by_worker", [True, False])
def test_each_reader_stores_and_repairs_titles(client, provide, options, by_worker):
    provide(Posts, title_field="title", content_fields=["body"], **options)
    post("a")
    post("b", title=" Tea\n\tand \\N ")
    if by_worker:
        sync()
    assert shown(client) == ["/blog/a/", "Tea and \\N"]
    for title, expected in [("New", ["New", "New"]), ("", ["/blog/a/", "/blog/b/"])]:
        Post.objects.update(title=title)
        assert sync() == (0, 0, 0)
        assert shown(client) == expected


@READERS
def test_adding_and_changing_titles_is_no_news(client, provide, configure, clock, options):
    notifier = {"BACKEND": "django_xmlsitemap.notifiers.IndexNow", "KEY": "a" * 16}
    configure(MAX_URLS=2, NOTIFIERS={"indexnow": notifier})
    options = {"content_fields": ["body"], **options}
    untitled = provide(Posts, **options)
    posts = bulk_posts(3, title="Old", updated_at=clock.ago(days=3))
    before = crawl(client)
    clock.advance(hours=2)
    provide.remove(untitled)
    provide(Posts, title_field="title", **options)
    assert shown(client) == ["Old", "Old"]
    paths = ["/sitemap-posts-1.html", "/sitemap.atom", "/sitemap.rss"]
    etags = {path: client.get(path)["ETag"] for path in paths}
    edit(posts[0], title="Fresh")
    for path, etag in etags.items():
        assert "Fresh" in client.get(path, headers={"If-None-Match": etag}).text
    assert crawl(client) == before
    assert not UrlChange.objects.exists()
    assert not Entry.objects.filter(change_count__gt=0).exists()


def test_a_deferred_title_is_no_change_of_the_columns(client, provide):
    options = {
        "content_fields": [],
        "lastmod_field": None,
        "get_queryset": lambda self: Post.objects.only("slug"),
        "urls_for": lambda self, obj: [f"/{obj.slug}/1/", f"/{obj.slug}/2/"],
    }
    untitled = provide(Posts, **options)
    post("a", title="Tea")
    sync()
    provide.remove(untitled)
    provide(Posts, title_field="title", **options)
    assert sync() == (0, 0, 0)
    assert shown(client) == ["Tea", "Tea"]


@pytest.mark.django_db(transaction=True)
def test_caches_are_told_of_a_new_title(client, provide):
    provide(Posts, title_field="title", content_fields=["body"])
    page, purged = post("a", title="Old"), []
    crawl(client)

    def receiver(urls, **kwargs):
        purged.extend(urls)

    files_changed.connect(receiver)
    edit(page, title="New")
    crawl(client)
    files_changed.disconnect(receiver)
    names = ("sitemap-posts-1.html", "sitemap.atom", "sitemap.rss", "llms.txt")
    assert {f"{SITE}/{name}" for name in names} <= set(purged)


def test_a_related_title_is_watched(client, provide):
    provide(Posts, title_field="category__slug", related=[])
    category = Category.objects.create(slug="old")
    post("a", category=category)
    post("b")
    assert shown(client) == ["old", "/blog/b/"]
    edit(category, slug="new")
    assert shown(client) == ["new", "/blog/b/"]


def test_a_title_can_be_the_text_of_the_row(client, provide):
    provide(Posts, title_field="__str__")
    post("a")
    assert shown(client) == ["a"]


def test_lazy_titles_are_read_under_each_language(client, provide):
    language = lazy(get_language, str)()
    location = lazy(lambda: f"/{get_language()}/", str)()
    provide(Pages, languages=["en", "de"], pages=[Url(location, title=language)])
    crawl(client)
    assert dict(Entry.objects.values_list("path", "title")) == {"/en/": "en", "/de/": "de"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (mark_safe("<script>a</script> &amp; ]]>"), "<script>a</script> &amp; ]]>"),
        ("a\0b\x1b\ud800\uffff\u202e\r\nc\u2028d", "ab c d"),
        ("می\u200cخواهم 🌱", "می\u200cخواهم 🌱"),
        ("x" * 70_000, "x" * 199 + "…"),
        (" \0 ", "/a/"),
        (1984, "1984"),
    ],
    ids=["markup", "controls", "joiners", "long", "blank", "number"],
)
def test_a_title_stays_text(client, admin_client, provide, given, expected):
    provide(Pages, pages=[Url("/a/", title=given, lastmod="2024-01-01")])
    assert shown(client, "pages") == [expected]
    for name, path in [("atom", "{*}entry/{*}title"), ("rss", "channel/item/title")]:
        assert etree.fromstring(client.get(f"/sitemap.{name}").content).findtext(path) == expected
    page = html.fromstring(admin_client.get(ENTRIES).text)
    assert page.xpath("string(//*[contains(@class, 'field-url')]/a)") == expected


def test_editors_search_and_export_titles(client, admin_client, provide):
    provide(Pages, pages=[Url("/a/", title="=C# for all"), Url("/c/", title="Tea"), "/d/"])
    crawl(client)
    for typed, paths in [
        ("# FOR  all", ["/a/"]),
        ('"tea"', ["/c/"]),
        ("/d", ["/d/"]),
        ("#", ["/a/"]),
    ]:
        found = admin_client.get(ENTRIES, {"q": typed}).context["cl"].result_list
        assert [entry.path for entry in found] == paths
    text = admin_client.get(f"{ENTRIES}export/").getvalue().decode("utf-8-sig")
    assert [row["Title"] for row in csv.DictReader(text.splitlines())] == [
        "'=C# for all",
        "Tea",
        "",
    ]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"title_field": "titel"}, "E104"),
        ({"title_field": "tags__slug"}, "E104"),
        ({"title_field": "category"}, "E104"),
        ({"title_field": "__str__", "location_pattern": "/{slug}/"}, "E108"),
    ],
)
def test_a_wrong_title_field_is_reported(provide, options, code):
    provide(Posts, **options)
    found = checks.run_checks(tags=["xmlsitemap"])
    assert f"xmlsitemap.{code}" in [message.id for message in found]
