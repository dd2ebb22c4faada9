"""sitemap.txt, when it is too long to hold."""

import zlib

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import invalidate
from django_xmlsitemap.exceptions import SitemapError
from django_xmlsitemap.publishing import streams, text
from tests.helpers import SITE, bulk_posts, crawl, edit
from tests.publishing.formats.reading import locs
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


@pytest.fixture
def provider(provide, monkeypatch, configure):
    monkeypatch.setattr(streams, "_HELD_BYTES", 100)
    monkeypatch.setattr(text, "_BATCH", 10)
    configure(MAX_URLS=7)
    provide(Pages, pages=["/", "/about/"])
    return provide(Posts)


@pytest.fixture
def posts(provider, client):
    made = bulk_posts(40)
    crawl(client)
    return made


def test_it_has_every_url_once_and_no_validator(client, posts):
    response = client.get("/sitemap.txt")
    assert response.streaming
    assert not {"ETag", "Last-Modified"} & set(response.headers)
    assert sorted(response.getvalue().decode().split()) == sorted(crawl(client).locs)
    assert client.head("/sitemap.txt").getvalue() == b""


def test_pages_that_change_files_meanwhile_are_sent_once(client, posts):
    chunks = iter(client.get("/sitemap.txt"))
    head = next(chunks)
    edit(posts[0], title="Already sent")
    edit(posts[20], title="Not yet sent")
    edit(posts[30], published=False)
    sent = (head + b"".join(chunks)).decode().split()
    assert len(sent) == 41
    assert sorted(sent) == sorted(crawl(client).locs)


def test_a_silent_withdrawal_is_caught_in_every_batch(client, clock, posts):
    Post.objects.filter(slug__endswith="9").update(published=False)
    clock.advance(seconds=61)
    sent = locs(client, "/sitemap.txt")
    assert len(sent) == 38
    assert f"{SITE}/blog/p39/" not in sent


def test_the_rest_is_not_read_until_it_is_asked_for(client, posts):
    chunks = iter(client.get("/sitemap.txt"))
    assert next(chunks).count(b"\n") == 12
    with CaptureQueriesContext(connection) as queries:
        assert next(chunks).count(b"\n") == 10
    assert queries


def test_a_failure_breaks_the_stream_and_says_so(client, provider, posts):
    chunks = iter(client.get("/sitemap.txt"))
    next(chunks)
    provider.get_queryset = lambda self: 1 / 0
    invalidate(posts[30])
    assert next(chunks).startswith(b"ERROR: this list is incomplete")
    with pytest.raises(SitemapError):
        next(chunks)


@pytest.mark.filterwarnings("error")
def test_under_asgi_it_streams_as_one_gzip_member(client, async_client, settings, posts):
    settings.MIDDLEWARE = ["django.middleware.gzip.GZipMiddleware", *settings.MIDDLEWARE]

    async def fetch():
        response = await async_client.get("/sitemap.txt", headers={"Accept-Encoding": "gzip"})
        return [chunk async for chunk in response]

    chunks = async_to_sync(fetch)()
    assert len(chunks) > 3
    first_member = zlib.decompressobj(wbits=31).decompress(b"".join(chunks))
    assert sorted(first_member.decode().split()) == sorted(crawl(client).locs)
