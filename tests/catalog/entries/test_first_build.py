"""A first build is stored by column. The map must be the one that storing row by row gives."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.db.models.functions import TruncDate
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import explain, invalidate, set_rule
from django_xmlsitemap.catalog.entries import first_build
from django_xmlsitemap.models import Entry
from tests.helpers import blog, bulk_posts, crawl, edit, fetch, post, sync, writes
from tests.testapp.models import Post, Review, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
NOW = datetime(2026, 6, 1, 12, tzinfo=UTC)


def history(client, *, by_column):
    """The files after a first build, a silent edit with a sync, and 40 days."""
    with transaction.atomic(), time_machine.travel(NOW, tick=False) as clock:
        with pytest.MonkeyPatch.context() as patch:
            if not by_column:
                patch.setattr(first_build, "store", lambda context, rows, render: rows)
            sync()
        crawls = [crawl(client)]
        clock.shift(timedelta(days=1))
        Post.objects.filter(slug="p3").update(title="New", updated_at=NOW + timedelta(hours=1))
        assert sync()[::2] == (0, 0)
        crawls.append(crawl(client))
        clock.shift(timedelta(days=40))
        crawls.append(crawl(client))
        transaction.set_rollback(True)
    return [[(file.loc, file.content) for file in crawled.files] for crawled in crawls]


@pytest.mark.parametrize("pattern", [None, "/blog/{slug}/"])
@pytest.mark.parametrize(
    ("attributes", "limits"),
    [
        ({}, {"MAX_URLS": 7}),
        ({"content_fields": (), "latest": 2}, {"MAX_BYTES": 2000}),
        ({"lastmod_field": None, "priority": 0.25}, {}),
        ({"lastmod_field": "publish_at", "changefreq": "never", "priority": 0}, {}),
    ],
)
def test_columns_give_what_rows_do(client, provide, configure, pattern, attributes, limits):
    configure(**limits)
    provide(Posts, location_pattern=pattern, **attributes)
    for number, row in enumerate(bulk_posts(30)):
        # From the future to the distant past.
        time = NOW - timedelta(days=number**2 - 2, microseconds=number)
        published = time if number % 3 and time < NOW else None
        Post.objects.filter(pk=row.pk).update(updated_at=time, publish_at=published)
    assert history(client, by_column=True) == history(client, by_column=False)


@pytest.mark.parametrize("other_rules", [0, 301])
def test_columns_take_the_rules_that_rows_do(client, provide, configure, other_rules):
    """It takes over 300 rows for all rules to be loaded, unless there are over 300 of those."""
    configure(REQUEST_BUDGET=timedelta(minutes=5), MAX_URLS=100)
    provide(Posts, terms=["tags"])
    rows, tag = bulk_posts(320), Tag.objects.create()
    for slug in ("café", "a*b", "q&a"):
        post(slug)
    Review.objects.create(slug="review")
    Post.objects.update(updated_at=NOW - timedelta(days=10))
    tag.post_set.set(rows[40:60])
    set_rule(provider="posts", changefreq="never")
    set_rule(model=Review, priority=0.1)
    set_rule(term=tag, include=False, priority=0)
    set_rule(page=rows[41], include=True)
    set_rule(page=rows[7], noindex=True)
    set_rule(path="/blog/p1*", changefreq="hourly")
    set_rule(path="*5/", include=False)
    set_rule(path="/blog/p16/", priority=1)
    set_rule(path="*/p2*2/*", priority=0.22)
    set_rule(path="/blog/a%2Ab/", include=False)
    set_rule(path="/blog/caf*", priority=0.33)
    for number in range(other_rules):
        set_rule(path=f"/other/{number}/*", include=False)

    assert history(client, by_column=True) == history(client, by_column=False)
    sync()
    served = crawl(client)
    assert blog("p41", "p16", "q&a") <= served.paths
    assert not blog("p42", "p7", "p25", "a*b") & served.paths
    assert (served["/blog/p16/"].changefreq, served["/blog/p16/"].priority) == ("hourly", "1.0")
    assert (served["/blog/p41/"].changefreq, served["/blog/p41/"].priority) == ("never", "0.0")
    assert served["/blog/p202/"].priority == "0.22"
    assert served["/blog/caf%C3%A9/"].priority == "0.33"
    assert served["/blog/review/"].priority == "0.1"


def test_a_command_stores_dates_without_a_time_as_a_request_does(client, provide):
    def get_queryset(self):
        return Post.objects.annotate(day=TruncDate("updated_at"))

    provide(Posts, get_queryset=get_queryset, lastmod_field="day")
    for number, row in enumerate(bulk_posts(8)):
        Post.objects.filter(pk=row.pk).update(updated_at=NOW - timedelta(days=number**2 - 2))
    by_command = history(client, by_column=True)
    assert by_command == history(client, by_column=False)
    assert b"<lastmod>2026-05-30</lastmod>" in by_command[0][0][1]


@pytest.mark.parametrize("pattern", [None, "/blog/{slug}/"])
class TestUnusualBatches:
    @pytest.fixture(autouse=True)
    def posts(self, provide, pattern):
        provide(Posts, location_pattern=pattern)
        bulk_posts(2)

    def test_a_rule(self, client):
        set_rule(path="/blog/p0/", include=False)
        assert sync() == (1, 0, 0)
        assert crawl(client).paths == blog("p1")

    def test_a_url_of_another_provider(self, client, provide):
        provide(Pages, pages=["/blog/p0/"])
        assert sync() == (2, 0, 0)
        assert crawl(client).file_of("/blog/p0/").paths == blog("p0")

    def test_a_slug_to_encode(self, client):
        Post.objects.filter(slug="p0").update(slug="café")
        assert sync() == (2, 0, 0)
        assert crawl(client).paths == blog("caf%C3%A9", "p1")

    def test_a_date_that_is_ignored(self, client):
        Post.objects.filter(slug="p0").update(updated_at=datetime(1970, 1, 1, tzinfo=UTC))
        assert sync() == (2, 0, 0)
        assert not crawl(client)["/blog/p0/"].lastmod
        assert "implausible" in Entry.objects.get(path="/blog/p0/").problem

    def test_a_saved_row(self, client):
        Post.objects.create(slug="saved")
        sync()
        assert crawl(client).paths == blog("p0", "p1", "saved")
        assert explain("/blog/saved/").listed


def test_a_command_leaves_its_full_files_rendered(client, provide, configure):
    configure(MAX_URLS=3)
    provide(Posts)
    set_rule(page=bulk_posts(8)[1], include=False)
    sync()
    with CaptureQueriesContext(connection) as queries:
        response = client.get("/sitemap-posts-1.xml")
    assert not any("xmlsitemap_sitemapfile" in sql for sql in writes(queries))
    assert response["Last-Modified"]
    Post.objects.filter(slug="p2").update(published=False)
    assert fetch(client, crawl(client).files[0]) == blog("p0", "p3")


def test_rows_that_share_a_url_list_it_once(client, provide):
    provide(Posts, location_pattern="/blog/{title}/")
    bulk_posts(3, title="same")
    assert sync() == (1, 0, 0)
    assert crawl(client).paths == blog("same")


def test_the_earlier_row_owns_a_url_across_batches(client, provide):
    provide(Posts, location_pattern="/blog/{slug}/")
    first, *_, odd, twin = bulk_posts(1002)
    Post.objects.filter(pk=odd.pk).update(slug="é")
    Post.objects.filter(pk=twin.pk).update(slug=first.slug)
    set_rule(page=first, include=False)
    sync()
    assert not explain("/blog/p0/").listed


class TestABuildThatBeginsAnew:
    @pytest.fixture
    def begun(self, client, provide, configure):
        provider, rows = provide(Posts), bulk_posts(3)
        configure(REQUEST_BUDGET=timedelta(0))
        assert client.get("/sitemap.xml").status_code == 503
        configure(REQUEST_BUDGET=timedelta(seconds=20))
        return provider, rows[0]

    def test_by_a_command(self, client, begun):
        Post.objects.filter(slug="p0").update(published=False)
        invalidate(Post)
        sync()
        assert crawl(client).paths == blog("p1", "p2")

    def test_by_a_deploy(self, client, provide, begun):
        provider, stored = begun
        provide.remove(provider)
        provide(Posts, latest=3)
        edit(stored, published=False)
        assert crawl(client).paths == blog("p1", "p2")
