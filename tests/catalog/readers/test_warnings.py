"""What a sync warns of."""

from datetime import timedelta

import pytest

from tests.helpers import bulk_posts, command, crawl, post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db


def test_a_pattern_that_differs_is_reported_until_a_sync_finds_it_mended(provide):
    provider = provide(Posts, location_pattern="/news/{slug}/")
    post("a")
    for output in (command("sync"), command("status")):
        assert "gives https://site.example/news/a/, but get_absolute_url()" in output
        assert "https://site.example/blog/a/" in output
        assert "[pattern-differs]" in output
    provider.location_pattern = "/blog/{slug}/"
    assert "pattern-differs" not in command("sync") + command("status")


def test_a_requests_sync_warns_too_and_a_scan_keeps_the_warning(client, provide, clock):
    provide(Posts, location_pattern="/news/{slug}/")
    post("a")
    crawl(client)
    clock.advance(minutes=11)
    crawl(client)
    assert "pattern-differs" in command("status")


def test_a_warning_can_be_silenced(provide):
    provide(Posts, location_pattern="/news/{slug}/", silenced_warnings=["pattern-differs"])
    post("a")
    assert "pattern-differs" not in command("sync") + command("status")


def test_spelling_and_rows_without_an_address_are_no_difference(provide):
    provide(Posts, location_pattern="https://site.example/blog/{slug}/")
    post("café"), post("a b&c"), post("with/slash")
    assert "pattern-differs" not in command("sync")


def test_a_warning_outlasts_the_request_that_found_it(client, provide, configure):
    configure(REQUEST_BUDGET=timedelta(microseconds=1))
    provide(Posts, location_pattern="/news/{slug}/")
    bulk_posts(3)
    assert client.get("/sitemap.xml").status_code == 503
    command("run")
    assert "pattern-differs" in command("status")
