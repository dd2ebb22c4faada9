"""Honest dates: promise 6."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from django_xmlsitemap import Url
from tests.helpers import command, crawl, edit, post, sync
from tests.testapp.models import Category
from tests.testapp.providers import Pages, Posts

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]

MARCH = datetime(2024, 3, 9, 10, tzinfo=UTC)


def modified(client, path="/blog/a/"):
    return crawl(client)[path].modified


def is_now(moment):
    return timedelta(0) <= timezone.now() - moment < timedelta(minutes=1)


def test_dates_datetimes_and_none_mix_in_one_provider(client, provide):
    pages = [Url("/day/", lastmod=date(2024, 3, 9)), Url("/time/", lastmod=MARCH), "/none/"]
    provide(Pages, pages=pages)
    crawled = crawl(client)
    assert crawled["/day/"].lastmod == "2024-03-09"
    assert crawled["/time/"].modified == MARCH
    assert crawled["/none/"].lastmod is None
    assert sync() == (0, 0, 0)


def test_a_naive_time_is_in_the_projects_zone(client, provide, settings):
    settings.USE_TZ = False
    settings.TIME_ZONE = "Europe/Paris"
    naive = MARCH.replace(tzinfo=None)
    provide(Posts)
    provide(Pages, pages=[Url("/time/", lastmod=naive), Url("/day/", lastmod=naive.date())])
    a = post("a", updated_at=naive)
    crawled = crawl(client)
    assert crawled["/time/"].modified == crawled["/blog/a/"].modified == MARCH - timedelta(hours=1)
    assert crawled["/day/"].lastmod == "2024-03-09"
    assert abs(crawled.files[0].modified - datetime.now(UTC)) < timedelta(minutes=1)
    a.delete()
    assert crawl(client).paths == {"/time/", "/day/"}


@pytest.mark.parametrize(
    "lastmod", [datetime(1970, 1, 1, tzinfo=UTC), date(1989, 12, 31), date.max, datetime.min]
)
def test_an_implausible_date_is_left_out(client, provide, lastmod):
    provide(Pages, pages=[Url("/a/", lastmod=lastmod)])
    assert crawl(client)["/a/"].lastmod is None


@pytest.mark.parametrize("lastmod", [datetime(2030, 1, 1, tzinfo=UTC), date(2030, 1, 1)])
def test_a_future_date_is_not_written_and_does_not_creep(client, provide, clock, lastmod):
    provide(Pages, pages=[Url("/a/", lastmod=lastmod)])
    first = crawl(client)["/a/"].lastmod
    assert first.startswith("2026-06-01")
    clock.advance(days=3)
    assert sync() == (0, 0, 0)
    assert crawl(client)["/a/"].lastmod == first


def test_with_content_fields_only_they_move_the_date(client, provide, clock):
    provide(Posts)
    a = post("a", updated_at=MARCH)
    assert modified(client) == MARCH
    edit(a, views=5, updated_at=clock.ago(days=2))
    assert modified(client) == MARCH
    edit(a, body="New", updated_at=clock.ago(days=1))
    assert modified(client) == a.updated_at


def test_a_change_of_content_moves_the_date_though_the_field_stood_still(client, provide):
    provide(Posts)
    a = post("a", updated_at=MARCH)
    crawl(client)
    edit(a, body="New")
    assert is_now(modified(client))


def test_text_moving_between_content_fields_is_a_change(client, provide):
    provide(Posts)
    a = post("a", title="ab", body="c")
    crawl(client)
    edit(a, title="a", body="bc")
    assert is_now(modified(client))


def test_without_content_fields_the_lastmod_field_decides(client, provide, clock):
    provide(Posts, content_fields=())
    a = post("a", updated_at=MARCH)
    crawl(client)
    edit(a, body="New")
    assert modified(client) == MARCH
    edit(a, updated_at=clock.ago(days=1))
    assert modified(client) == a.updated_at


def test_with_neither_any_column_decides(client, provide):
    provide(Posts, content_fields=(), lastmod_field=None)
    a = post("a")
    assert modified(client) is None
    a.save()
    assert modified(client) is None
    edit(a, views=1)
    assert is_now(modified(client))


def test_a_fingerprint_is_the_change_test(client, provide):
    provide(Posts, content_fields=(), fingerprint=lambda self, obj: obj.title.lower())
    a = post("a", title="Hello", updated_at=MARCH)
    crawl(client)
    edit(a, title="HELLO", body="New")
    assert modified(client) == MARCH
    edit(a, title="Goodbye")
    assert is_now(modified(client))


@pytest.mark.parametrize("fields", [("title",), ("body", "title"), ("title", "body", "views"), ()])
def test_changing_the_list_of_fields_moves_no_date(client, provide, clock, fields):
    old = provide(Posts)
    post("a", title="T", body="B", updated_at=MARCH)
    (before,) = crawl(client).files
    provide.remove(old)
    provide(Posts, content_fields=fields)
    clock.advance(hours=1)
    assert sync() == (0, 0, 0)
    assert modified(client) == MARCH
    assert crawl(client).files[0].modified == before.modified


def test_syncs_idle_saves_and_ageing_move_no_date(client, provide, clock):
    provide(Posts)
    provide(Pages, pages=["/about/", Url("/terms/", lastmod=MARCH)])
    category = Category.objects.create(slug="c")
    a = post("a", category=category, updated_at=clock.ago(hours=1))

    def dates():
        crawled = crawl(client)
        return (
            {url.loc: url.lastmod for url in crawled.urls},
            {file.loc: file.modified for file in crawled.files},
        )

    before = dates()
    for days in (1, 10, 400):
        clock.advance(days=days)
        a.save()
        category.save()
        command("run")
        assert sync() == (0, 0, 0)
        assert dates() == before


def test_a_page_that_returns_unchanged_keeps_its_date(client, provide, clock):
    provide(Posts)
    a = post("a")
    crawl(client)
    edit(a, body="New")
    before = modified(client)
    edit(a, published=False)
    assert crawl(client).paths == set()
    clock.advance(days=3)
    sync()
    edit(a, published=True)
    assert modified(client) == before


def test_a_plain_providers_date_follows_its_urls(client, provide):
    provider = provide(Pages, pages=[Url("/a/", lastmod=MARCH)])
    crawl(client)
    provider.pages = [Url("/a/", lastmod=MARCH + timedelta(days=1))]
    assert sync() == (0, 1, 0)
    assert modified(client, "/a/") == MARCH + timedelta(days=1)


def test_a_key_follows_a_page_across_a_rename(client, provide):
    provider = provide(Pages, pages=[Url("/old/", key="page")])
    crawl(client)
    provider.pages = [Url("/new/", key="page")]
    assert sync() == (0, 1, 0)
    assert crawl(client).paths == {"/new/"}
