"""One bad page costs one page: promise 8."""

from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import connection

from django_xmlsitemap import Url, explain, invalidate
from tests.helpers import blog, bulk_posts, command, crawl, edit, post, sync, unhealthy_status
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def fragile(self, obj):
    if obj.title == "bad":
        raise ValueError("no address today")
    return obj.get_absolute_url()


def broken(self):
    raise RuntimeError("the source is away")


def test_a_page_that_cannot_be_reversed_costs_only_itself(client, provide):
    provide(Posts)
    post("a"), post("with/slash"), post("c")
    assert crawl(client).paths == blog("a", "c")
    assert "NoReverseMatch" in command("status")
    with pytest.raises(CommandError):
        sync()
    assert crawl(client).paths == blog("a", "c")


def test_a_page_that_starts_to_raise_keeps_its_last_good_entry(client, provide):
    provide(Posts, location=fragile)
    a = post("a")
    before = crawl(client)
    edit(a, title="bad")
    assert crawl(client).urls == before.urls
    assert explain("/blog/a/").listed
    assert "no address today" in explain("/blog/a/").reason
    assert "no address today" in command("status")


def test_a_raising_page_is_still_withdrawn(client, provide):
    provide(Posts, location=fragile)
    a = post("a")
    crawl(client)
    edit(a, title="bad")
    crawl(client)
    edit(a, published=False)
    assert crawl(client).paths == set()
    assert "no address today" not in command("status")


def test_a_withdrawn_page_that_returns_raising_is_not_revived_at_its_old_url(client, provide):
    provide(Posts, location=fragile)
    a = post("a")
    crawl(client)
    edit(a, published=False)
    crawl(client)
    edit(a, published=True, title="bad", slug="b")
    assert crawl(client).paths == set()


def test_a_mended_page_is_listed_and_no_longer_reported(client, provide):
    provide(Posts, location=fragile)
    a = post("a", title="bad")
    assert crawl(client).paths == set()
    edit(a, title="good")
    assert crawl(client).paths == blog("a")
    assert "no address today" not in command("status")
    assert sync() == (0, 0, 0)


@pytest.mark.django_db(transaction=True)
def test_a_database_error_in_one_page_costs_only_that_page(client, provide):
    def location(self, obj):
        if obj.slug == "p1":
            with connection.cursor() as cursor:
                cursor.execute("SELECT * FROM a_missing_table")
        return f"/blog/{Post.objects.get(pk=obj.pk).slug}/"

    provide(Posts, location=location)
    bulk_posts(3)
    assert crawl(client).paths == blog("p0", "p2")


def test_an_error_message_with_odd_characters_is_stored(client, provide):
    def location(self, obj):
        if obj.slug == "p0":
            raise ValueError("odd \x00 \ud800 " + "long " * 2000)
        return obj.get_absolute_url()

    provide(Posts, location=location)
    bulk_posts(2)
    assert crawl(client).paths == blog("p1")
    assert "odd" in command("status")


@pytest.mark.parametrize("location", [None, "", 7, Post.get_absolute_url, "https://other.example/"])
def test_a_page_whose_url_turns_invalid_is_left_out(client, provide, location):
    provide(Posts, location=lambda self, obj: location if obj.title else obj.get_absolute_url())
    a, _ = post("a"), post("b")
    crawl(client)
    edit(a, title="bad")
    assert crawl(client).paths - blog("a") == blog("b")
    with pytest.raises(CommandError):
        sync()


def test_an_out_of_scope_url_is_named_in_the_status(client, provide):
    provide(Pages, pages=["https://other.example/x/", "/good/"])
    crawl(client)
    assert "https://other.example/x/" in command("status")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("priority", 1.5),
        ("priority", -1),
        ("priority", "high"),
        ("priority", float("nan")),
        ("changefreq", "sometimes"),
        ("changefreq", ["daily"]),
        ("lastmod", "yesterday"),
        ("lastmod", object()),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_bad_value_costs_only_that_value(client, provide, name, value):
    provide(Pages, urls=lambda self: [Url("/a/", **{name: value}), Url("/b/")])
    assert crawl(client).paths == {"/a/", "/b/"}
    assert name in explain("/a/").reason
    assert name in command("status")


@pytest.mark.parametrize("priority", ["0.3", Decimal("0.30"), 0.1 + 0.2])
def test_a_priority_may_be_any_kind_of_number(client, provide, priority):
    provide(Pages, pages=[Url("/a/", priority=priority)])
    assert float(crawl(client)["/a/"].priority) == 0.3


def test_a_plain_provider_that_fails_midway_deletes_nothing(client, provide, clock):
    def urls(self):
        yield Url("/a/")
        broken(self)

    provider = provide(Pages, pages=["/a/", "/b/"])
    before = crawl(client)
    provider.urls = urls
    with pytest.raises(CommandError):
        sync()
    assert "the source is away" in unhealthy_status()
    assert client.get("/sitemap-pages-1.xml").status_code == 503
    del provider.urls
    clock.advance(minutes=1)
    assert crawl(client) == before
    assert "the source is away" not in command("status")


def test_a_failing_queryset_is_503_for_its_files_and_loses_nothing(client, provide, clock):
    provider = provide(Posts)
    provide(Pages, pages=["/about/"])
    post("a")
    before = crawl(client)
    provider.get_queryset = broken
    invalidate(provider)
    assert client.get("/sitemap.xml").status_code == 200
    assert client.get(before.file_of("/blog/a/").path).status_code == 503
    assert client.get(before.file_of("/about/").path).status_code == 200
    del provider.get_queryset
    clock.advance(minutes=15)
    assert crawl(client).urls == before.urls
    assert "the source is away" not in command("status")


@pytest.mark.parametrize(("base", "method"), [(Pages, "urls"), (Posts, "get_queryset")])
def test_a_provider_broken_from_the_start_is_a_503_with_the_cause_in_the_status(
    client, provide, base, method
):
    provide(base, **{method: broken})
    assert client.get("/sitemap.xml").status_code == 503
    assert "the source is away" in unhealthy_status()
