"""A time limit or a passing database error is not a page's fault."""

from contextlib import suppress

import pytest
from celery.exceptions import SoftTimeLimitExceeded
from django.contrib.sitemaps import Sitemap
from django.core.management import CommandError
from django.db import InterfaceError, OperationalError, connection
from django.utils.functional import lazy

from django_xmlsitemap import Url, tasks
from django_xmlsitemap.contrib.sitemaps import register_sitemaps
from django_xmlsitemap.models import Entry, Section
from tests.helpers import blog, command, crawl, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def url_with(**options):
    return {"urls_for": lambda self, obj: [Url("/a/", **options)]}


PLACES = {
    "location": lambda provide, f: provide(Posts, location=lambda self, obj: f()),
    "language": lambda provide, f: provide(
        Posts, languages=["en", "de"], location=lambda self, obj: f()
    ),
    "image": lambda provide, f: provide(Posts, **url_with(images=[lazy(f, str)()])),
    "alternate": lambda provide, f: provide(Posts, **url_with(alternates={"en": lazy(f, str)()})),
    "prepare": lambda provide, f: provide(
        Posts, prepare=lambda self, rows: f() and rows, **url_with()
    ),
    "plain": lambda provide, f: provide(Pages, pages=[lazy(f, str)()]),
    "sitemap": lambda provide, f: provide.classes.extend(
        register_sitemaps(
            {"s": type("S", (Sitemap,), {"items": lambda s: [1], "location": lambda s, i: f()})}
        )
    ),
}


class Flaky:
    def __init__(self, error):
        self.error = error

    def location(self):
        if self.error:
            raise self.error
        return "/a/"


@pytest.mark.parametrize("place", PLACES)
def test_a_time_limit_reaches_the_worker_and_blames_nobody(client, provide, place):
    flaky = Flaky(SoftTimeLimitExceeded())
    PLACES[place](provide, flaky.location)
    post("a")
    with pytest.raises(SoftTimeLimitExceeded):
        tasks.sync()
    assert not Section.objects.exclude(error="").exists()
    flaky.error = None
    assert crawl(client).paths == {"/a/"}
    assert "SoftTimeLimit" not in command("status")


def wrapped():
    error = ValueError("Could not load the menu.")
    error.__cause__ = InterfaceError("connection already closed")
    return error


@pytest.mark.parametrize("error", [lambda: OperationalError("deadlock detected"), wrapped])
@pytest.mark.parametrize("place", PLACES)
def test_a_passing_database_error_is_not_stored_for_the_page(client, provide, clock, place, error):
    flaky = Flaky(error())
    PLACES[place](provide, flaky.location)
    post("a")
    with pytest.raises(CommandError, match="providers failed"):
        command("sync")
    assert not Entry.objects.exists()
    flaky.error = None
    clock.advance(minutes=1)
    assert crawl(client).paths == {"/a/"}


def test_a_change_that_meets_a_single_database_error_is_applied_at_once(client, provide):
    errors = []

    def location(self, obj):
        if errors:
            raise errors.pop()
        return obj.get_absolute_url()

    provide(Posts, location=location)
    post("a")
    crawl(client)
    post("b")
    errors.append(OperationalError("database is locked"))
    assert crawl(client).paths == blog("a", "b")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="It ends a PostgreSQL session.")
@pytest.mark.django_db(transaction=True)
def test_a_lost_connection_loses_no_page(client, provide, clock):
    provider = provide(Posts)
    post("a")
    crawl(client)

    def location(self, obj):
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    provider.location = location
    post("b")
    with suppress(InterfaceError, OperationalError):
        tasks.apply_changes()
    connection.close()
    del provider.location
    clock.advance(minutes=1)
    assert crawl(client).paths == blog("a", "b")


@pytest.mark.parametrize("languages", [[], ["en", "de"]])
def test_a_row_that_raised_is_read_again_by_the_next_scan(client, provide, clock, languages):
    flaky = Flaky(ConnectionError("The search service is away."))
    provide(Posts, languages=languages, location=lambda self, obj: flaky.location())
    post("a")
    assert crawl(client).paths == set()
    flaky.error = None
    clock.advance(minutes=11)
    assert crawl(client).paths == {"/a/"}
    assert "is away" not in command("status")
