"""What a sync warns of."""

from datetime import timedelta

import pytest

from django_xmlsitemap import Url, Video
from tests.helpers import bulk_posts, command, crawl, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
SIGNED = (
    "https://cdn.example/a.jpg?X-Amz-Date=20260101T000000Z&X-Amz-Expires=3600&X-Amz-Signature=f"
)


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


@pytest.mark.parametrize(
    ("address", "expires"),
    [
        (SIGNED, True),
        ("/a.jpg?AWSAccessKeyId=a&Signature=b&Expires=1767225600", True),
        ("/a.jpg?X-Goog-Expires=86400&X-Goog-Signature=f", True),
        ("/a.jpg?se=2026-01-01T00%3A00%3A00Z&sp=r&sig=f", True),
        ("/a.jpg?w=300&base=2026-01&signature=f", False),
        ("/Expires=1/a.jpg", False),
    ],
)
@pytest.mark.parametrize("kind", ["images", "videos"])
def test_an_address_that_expires_is_reported_with_the_remedy(provide, address, expires, kind):
    video = Video(thumbnail_loc="/t.jpg", title="T", description="D", content_loc=address)
    provide(Pages, pages=[Url("/a/", **{kind: [address if kind == "images" else video]})])
    assert ("querystring_auth=False" in command("sync")) is expires
    assert ("expiring-media" in command("status")) is expires


def test_a_warning_outlasts_the_request_that_found_it(client, provide, configure):
    configure(REQUEST_BUDGET=timedelta(microseconds=1))

    def urls_for(self, obj):
        yield Url(obj.get_absolute_url(), images=[SIGNED] if obj.slug == "p0" else [])

    provide(Posts, urls_for=urls_for)
    bulk_posts(3)
    assert client.get("/sitemap.xml").status_code == 503
    command("run")
    assert "expiring-media" in command("status")
