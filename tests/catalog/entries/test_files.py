"""How pages are divided into files, and what the index says of each: promise 7."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.helpers import blog, bulk_posts, crawl, edit, post, sync, writes
from tests.testapp.models import Category
from tests.testapp.providers import Pages, Posts

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


@pytest.fixture
def rows(provide, configure, clock):
    """Six posts, two to a file."""
    configure(MAX_URLS=2)
    provide(Posts)
    return bulk_posts(6, updated_at=clock.ago(days=40))


def news(before, after):
    """The files that a crawler trusting the index would download again."""
    known = {file.loc: file.modified for file in before.files}
    return [f for f in after.files if f.loc not in known or f.modified > known[f.loc]]


def test_files_are_split_by_count(client, rows):
    crawled = crawl(client)
    assert [len(file.urls) for file in crawled.files] == [2, 2, 2]
    assert crawled.paths == blog(*rows)
    assert all(re.fullmatch(r"/sitemap-.+\.xml", file.path) for file in crawled.files)


def test_files_are_split_by_uncompressed_bytes(client, provide, configure):
    configure(MAX_BYTES=10_000)
    paths = {f"/{n}/?{'a&' * 150}b" for n in range(40)}
    provide(Pages, pages=sorted(paths))
    crawled = crawl(client)
    assert crawled.paths == paths
    assert max(len(file.content) for file in crawled.files) <= 10_000
    assert len(crawled.files) < 10


def test_a_full_file_stays_under_the_byte_limit_as_its_pages_grow(client, provide, configure):
    configure(MAX_BYTES=10_000)
    provider = provide(Posts)
    rows = bulk_posts(200)
    crawl(client)
    provider.changefreq, provider.priority = "monthly", 0.55
    for row in rows[::3]:
        edit(row, slug=row.slug + "x" * 150, body="New")
    sync()
    crawled = crawl(client)
    assert crawled.paths == blog(*rows)
    assert max(len(file.content) for file in crawled.files) <= 10_000


@pytest.mark.parametrize("limit", [{"MAX_URLS": 30}, {"MAX_BYTES": 10_000}])
def test_lowering_a_limit_splits_the_files_again(client, provide, configure, limit):
    provide(Posts)
    rows = bulk_posts(200)
    assert len(crawl(client).files) == 1
    configure(**limit)
    crawled = crawl(client)
    assert crawled.paths == blog(*rows)
    assert max(len(file.content) for file in crawled.files) <= 10_000


def test_surviving_pages_stay_in_their_files(client, rows):
    before = crawl(client)
    post("new")
    rows[0].delete()
    after = crawl(client)
    assert after.paths == blog("new", *rows[1:])
    for path in blog(*rows[1:]):
        assert after.file_of(path).loc == before.file_of(path).loc


def test_changed_pages_gather_in_one_file_and_only_it_is_news(client, rows, clock):
    before = crawl(client)
    clock.advance(minutes=5)
    edit(rows[0], body="New")
    edit(rows[2], body="New")
    after = crawl(client)
    assert [file.paths for file in news(before, after)] == [blog("p0", "p2")]
    assert after.paths == before.paths


@pytest.mark.parametrize("seconds", [0, 300])
def test_a_withdrawal_moves_its_files_date_and_no_other(client, rows, clock, seconds):
    before = crawl(client)
    old = before.file_of("/blog/p0/")
    clock.advance(seconds=seconds)
    rows[0].delete()
    after = crawl(client)
    (changed,) = news(before, after)
    assert changed.loc == old.loc
    assert changed.etag != old.etag
    assert [f for f in after.files if f != changed] == [f for f in before.files if f != old]


@pytest.mark.parametrize("refetched", [False, True])
def test_a_withdrawal_is_news_in_a_file_that_crawlers_last_saw_it_in(
    client, rows, clock, refetched
):
    old = crawl(client).file_of("/blog/p0/")
    clock.advance(minutes=5)
    edit(rows[0], title="Moves to the newest file")
    crawl(client)
    if refetched:
        rows[1].delete()
    before = crawl(client)
    clock.advance(minutes=5)
    rows[0].delete()
    assert (old.loc in {file.loc for file in news(before, crawl(client))}) != refetched


def test_a_rename_is_news_in_the_file_that_lost_the_old_url(client, rows, clock):
    before = crawl(client)
    clock.advance(minutes=5)
    edit(rows[0], slug="moved")
    after = crawl(client)
    expected = {before.file_of("/blog/p0/").loc, after.file_of("/blog/moved/").loc}
    assert {file.loc for file in news(before, after)} == expected


def test_a_new_page_with_an_old_date_is_news(client, rows, clock):
    rows[5].delete()
    before = crawl(client)
    post("backdated", updated_at=clock.ago(days=900))
    (changed,) = news(before, crawl(client))
    assert "/blog/backdated/" in changed.paths


def test_a_change_of_hints_is_served_but_is_not_news(client, provide, clock):
    provider = provide(Pages, pages=["/a/"], priority=0.2)
    before = crawl(client)
    clock.advance(minutes=5)
    provider.priority = 0.8
    sync()
    after = crawl(client)
    assert float(after["/a/"].priority) == 0.8
    assert after.files[0].etag != before.files[0].etag
    assert news(before, after) == []


def test_an_emptied_file_leaves_the_index(client, rows):
    last = crawl(client).file_of("/blog/p5/")
    for row in rows[4:]:
        row.delete()
    assert len(crawl(client).files) == 2
    assert client.get(last.path).status_code == 404


def test_serving_a_warm_map_takes_few_queries_and_writes_no_page(client, provide, configure):
    configure(MAX_URLS=100)
    provide(Posts, location=lambda self, obj: f"/{obj.category}/{obj}/")
    bulk_posts(450, category=Category.objects.create(slug="c"))
    files = crawl(client).files
    costs = []
    for path in ("/sitemap.xml", files[0].path, files[-1].path):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        assert not [sql for sql in writes(queries) if "xmlsitemap_entry" in sql]
        costs.append(sum("SAVEPOINT" not in query["sql"] for query in queries))
    assert costs[1] == costs[2]
    assert max(costs) <= 17


def test_building_uses_no_count_no_offset_and_no_query_per_page(client, provide, configure, clock):
    configure(REQUEST_BUDGET=timedelta(minutes=1))  # Enough on a busy machine.
    provide(Posts)
    bulk_posts(2100)
    with CaptureQueriesContext(connection) as queries:
        assert len(crawl(client).urls) == 2100
        clock.advance(minutes=11)
        crawl(client)
    source = [query["sql"] for query in queries if "testapp_post" in query["sql"]]
    assert source
    # A key check counts the rows of one range.
    assert all(" BETWEEN " in sql for sql in source if "COUNT(" in sql)
    assert not [sql for sql in source if "OFFSET" in sql]
    assert len(source) < 40
    assert len(queries) < 2100 / 4
