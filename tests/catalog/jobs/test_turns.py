"""Promise 10: what requests may do about long readings, failing providers and busy editors."""

import time
from datetime import timedelta
from itertools import count

import pytest
from django.test import Client

from django_xmlsitemap import Url, invalidate
from tests.helpers import blog, bulk_posts, command, crawl, edit, fetch, post, sync
from tests.testapp.models import Category, Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


class Slow(Posts):
    """Two rows take longer than a tenth of the budget."""

    watch = (Category,)
    related = ()
    sites = "__all__"

    def location(self, obj):
        self.reads.append(obj.slug)
        time.sleep(0.11)
        while self.meanwhile:
            self.meanwhile.pop()()
        return obj.get_absolute_url()


@pytest.fixture
def slow(provide, configure, client, clock):
    """A built provider whose category "hidden", with the post "secret", has just been hidden."""
    configure(REQUEST_BUDGET=timedelta(seconds=2), MAX_URLS=2)
    provider = provide(Slow, reads=[], meanwhile=[])
    category = Category.objects.create(slug="hidden")
    bulk_posts(3)
    post("secret", category=category)
    sync()
    provider.map = crawl(client)
    provider.hide = lambda: edit(category, public=False)
    provider.reads.clear()
    return provider


def test_no_request_joins_or_waits_for_the_one_that_reads(client, slow):
    seen = []

    def others():
        file = slow.map.file_of("/blog/secret/")
        seen.extend(Client().get(path).status_code for path in ("/sitemap.xml", file.path))
        seen.append(len(slow.reads))

    slow.hide()
    slow.meanwhile.append(others)
    assert crawl(client).paths == blog("p0", "p1", "p2")
    assert seen == [200, 503, 1]


def test_one_turn_serves_all_sites(client, slow, configure):
    configure(SITES=["https://site.example", "https://other.example"])
    sync()
    slow.reads.clear()
    seen = []

    def other_site():
        seen.append(Client().get("/sitemap.xml", HTTP_HOST="other.example").status_code)
        seen.append(len(slow.reads))

    slow.hide()
    slow.meanwhile.append(other_site)
    client.get("/sitemap.xml", HTTP_HOST="site.example")
    assert seen == [200, 1]


def test_requests_leave_a_long_reading_to_a_living_worker(client, slow, clock):
    command("run")
    slow.hide()
    assert client.get("/sitemap.xml").status_code == 200
    assert not slow.reads
    # Promise 1 holds, for the price of the file's own rows.
    assert fetch(client, slow.map.file_of("/blog/secret/")) == blog("p2")
    assert slow.reads == ["p2"]
    clock.advance(minutes=3)
    client.get("/sitemap.xml")
    assert set(slow.reads) == {"p0", "p1", "p2"}


def test_a_quick_provider_is_read_by_requests_beside_a_worker(client, provide):
    provide(Posts, watch=[Category], related=())
    category = Category.objects.create(slug="c", public=False)
    post("a", category=category)
    command("run")
    edit(category, public=True)
    assert crawl(client).paths == blog("a")


def test_a_slow_plain_provider_is_left_to_a_living_worker(client, provide, configure):
    configure(REQUEST_BUDGET=timedelta(seconds=2))
    reads = []

    def urls(self):
        reads.append(1)
        time.sleep(0.25)
        yield Url(f"/{len(reads)}/")

    provider = provide(Pages, urls=urls)
    command("run")
    (file,) = crawl(client).files
    invalidate(provider)
    assert client.get("/sitemap.xml").status_code == 200
    assert client.get(file.path).status_code == 503
    assert len(reads) == 1
    command("run")
    assert crawl(client).paths == {"/2/"}


@pytest.mark.parametrize("is_built", [False, True])
def test_requests_back_off_from_a_failing_provider(client, provide, clock, is_built):
    tries, broken = [], []

    def get_queryset(self):
        tries.append(1)
        if broken:
            raise RuntimeError("The search server is down.")
        return Post.objects.all()

    provide(Posts, get_queryset=get_queryset)
    page = post("a")
    paths = ["/sitemap.xml", *([crawl(client).files[0].path] if is_built else [])]
    broken.append(True)
    edit(page, slug="b")
    tries.clear()
    for _ in range(60):
        clock.advance(seconds=2)
        assert [client.get(path).status_code for path in paths][-1] == 503
    assert len(tries) <= 10
    broken.clear()
    clock.advance(minutes=5)
    assert crawl(client).paths == blog("b")


def test_a_sync_ends_the_backing_off(client, provide):
    provider = provide(Pages, pages=None)
    for _ in range(6):
        assert client.get("/sitemap.xml").status_code == 503
    provider.pages = ["/a/"]
    sync()
    assert crawl(client).paths == {"/a/"}


@pytest.mark.parametrize("path", ["/sitemap.xml", "/sitemap-posts-1.xml", "/sitemap.atom"])
def test_a_request_ends_however_fast_changes_come(client, provide, clock, path):
    """Each time that a row is read, an editor adds a post and renames a category."""
    numbers, busy = count(), []

    def location(self, obj):
        if busy and obj.category_id:
            post(f"new{next(numbers)}", updated_at=clock.ago(seconds=0))
            category.save()
        return obj.get_absolute_url()

    provide(Posts, location=location)
    category = Category.objects.create(slug="c")
    post("a", category=category, updated_at=clock.ago(days=1))
    gone = post("gone", updated_at=clock.ago(days=1))
    crawl(client)
    edit(gone, published=False)
    category.save()
    busy.append(True)
    response = client.get(path)
    assert response.status_code == 200
    assert b"gone" not in response.getvalue()
    assert 0 < next(numbers) < 20
