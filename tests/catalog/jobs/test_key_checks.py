"""What a key check finds for each kind of source, and what a quiet site's requests cost."""

import json
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import Count
from django.test.utils import CaptureQueriesContext
from django.utils.translation import get_language

from django_xmlsitemap import ModelProvider, set_rule
from django_xmlsitemap.models import SitemapFile
from tests.helpers import blog, bulk_posts, crawl, edit, fetch, post, sync
from tests.testapp.models import Comment, IntegerPage, Post, Review
from tests.testapp.providers import Posts

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def statements(client, path, status=200, **headers):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path, headers=headers).status_code == status
    return [query["sql"] for query in queries if "SAVEPOINT" not in query["sql"]]


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows.filter(comments__approved=True),
        lambda rows: rows.filter(comments__approved=True).distinct().order_by("comments__pk"),
        lambda rows: rows.filter(comments__approved=True).distinct(
            *(["pk"] if connection.features.can_distinct_on_fields else [])
        ),
        lambda rows: rows.annotate(n=Count("comments")).filter(n__gt=0),
        lambda rows: rows.filter(pk__in=Comment.objects.values("post")).prefetch_related("tags"),
    ],
    ids=["joined", "distinct", "distinct on the key", "annotated", "subquery"],
)
@pytest.mark.parametrize("model", [Post, Review])
def test_no_other_row_makes_up_for_one_that_left(client, provide, clock, shape, model):
    provide(Posts, model=model, get_queryset=lambda self: shape(model.objects.all()))
    a, b, c, d = (model.objects.create(slug=slug) for slug in "abcd")
    Comment.objects.bulk_create(Comment(post=row) for row in (a, a, c, d))
    (file,) = crawl(client).files
    Comment.objects.filter(post=c).update(post=b)
    clock.advance(seconds=61)
    assert fetch(client, file) == blog("a", "d")


@pytest.mark.parametrize(
    "keys", [(0, 1, 3), (1, 500, 10**17), (-2, -1, 1), (1, 2**63 - 2, 2**63 - 1)], ids=str
)
def test_each_integer_key_is_checked(client, provide, clock, keys):
    provide(
        ModelProvider,
        name="pages",
        model=IntegerPage,
        get_queryset=lambda self: IntegerPage.objects.filter(published=True),
    )
    IntegerPage.objects.bulk_create(IntegerPage(id=key, slug=f"k{key}") for key in keys)
    (file,) = crawl(client).files
    for gone in range(3):
        IntegerPage.objects.filter(pk__in=keys[:gone]).update(published=False)
        clock.advance(seconds=61)
        assert fetch(client, file) == {f"/k{key}/" for key in keys[gone:]}


def test_a_row_may_leave_in_one_language(client, provide, clock):
    provide(
        Posts,
        languages=["en", "de"],
        get_queryset=lambda self: Post.objects.exclude(title=get_language()),
        location=lambda self, obj: f"/{get_language()}/{obj.slug}/",
    )
    post("a"), post("b")
    (file,) = crawl(client).files
    Post.objects.filter(slug="a").update(title="de")
    clock.advance(seconds=61)
    assert fetch(client, file) == {"/en/a/", "/en/b/", "/de/b/"}


def test_a_row_that_was_added_to_a_rendered_file_is_checked(client, provide, clock):
    provide(Posts)
    post("a")
    (file,) = crawl(client).files
    post("b")
    client.get("/sitemap.xml")
    Post.objects.filter(slug="b").update(published=False)
    clock.advance(seconds=61)
    assert fetch(client, file) == blog("a")


def test_a_url_that_passed_to_another_language_is_checked_in_that_one(client, provide, clock):
    provide(
        Posts,
        languages=["en", "de"],
        content_fields=["body"],
        get_queryset=lambda self: Post.objects.exclude(title=get_language()),
        location=lambda self, obj: f"/{obj.slug}/",
    )
    row, _ = post("a", title="de"), post("b")
    crawl(client)
    edit(row, title="en")
    (file,) = crawl(client).files
    assert json.loads(SitemapFile.objects.get().key_runs)["de"][0] == row.pk
    assert file.paths == {"/a/", "/b/"}


def test_the_last_row_of_a_large_file_is_checked(client, provide, configure):
    configure(MAX_URLS=2000, VERIFY_AFTER=timedelta(0))
    provide(Posts, location_pattern="/blog/{slug}/")
    bulk_posts(1002)
    sync()
    Post.objects.filter(slug="p1001").update(published=False)
    body = client.get("/sitemap-posts-1.xml").getvalue()
    assert (body.count(b"<loc>"), b"/p1001/" in body) == (1001, False)


@pytest.mark.django_db(transaction=True)
def test_a_check_that_finds_nothing_reads_one_range_and_counts_for_a_minute(client, provide, clock):
    provide(Posts)
    set_rule(page=bulk_posts(4)[1], include=False)
    (file,) = crawl(client).files
    clock.advance(seconds=61)
    made = statements(client, file.path)
    assert sum("testapp_post" in sql for sql in made) == 1
    assert not any("source_number" in sql for sql in made)
    clock.advance(seconds=59)
    assert not any("testapp_post" in sql for sql in statements(client, file.path))
    clock.advance(seconds=2)
    assert any("testapp_post" in sql for sql in statements(client, file.path))


@pytest.mark.django_db(transaction=True)
def test_a_file_that_changes_during_its_check_is_not_dated(client, provide, clock):
    provider = provide(Posts)
    post("a")
    (file,) = crawl(client).files
    before = SitemapFile.objects.get()

    def get_queryset(self):
        SitemapFile.objects.update(version=before.version + 1)
        return Post.objects.all()

    provider.get_queryset = get_queryset
    clock.advance(seconds=61)
    assert fetch(client, file) == blog("a")
    after = SitemapFile.objects.get()
    assert (after.verified_at, after.rendered_version) == (before.verified_at, after.version)


class TestACrawlOfAllFiles:
    @pytest.fixture
    def asks(self, client, provide, configure, clock):
        """Fetch one of 21 files of two posts, and return how often that asked for posts."""
        configure(MAX_URLS=2, REQUEST_BUDGET=timedelta(minutes=10))
        provide(Posts)
        set_rule(page=bulk_posts(43)[25], include=False)
        crawl(client)
        clock.advance(hours=3)
        return lambda number: sum(
            "testapp_post" in sql for sql in statements(client, f"/sitemap-posts-{number}.xml")
        )

    def test_checks_ten_together(self, asks, clock):
        assert [asks(number) for number in range(9, 22)] == [1, 2, *[0] * 9, 2, 0]
        clock.advance(seconds=61)
        assert asks(15) == 1

    def test_is_not_assumed_of_a_crawler_that_picks_files(self, asks):
        assert [asks(number) for number in (10, 11, 20)] == [1, 1, 1]

    def test_lists_no_row_that_has_left(self, client, asks):
        Post.objects.filter(slug="p30").update(published=False)
        bodies = b"".join(client.get(f"/sitemap-posts-{n}.xml").content for n in range(1, 22))
        assert (bodies.count(b"<loc>"), b"/p30/" in bodies) == (41, False)


def test_a_304_for_a_quiet_index_is_one_query_and_the_count(client, provide):
    provide(Posts)
    post("a")
    crawl(client)
    unchanged = {"If-None-Match": client.get("/sitemap.xml")["ETag"]}
    assert len(statements(client, "/sitemap.xml", 304, **unchanged)) == 2


def test_a_large_index_leaves_key_checks_to_its_files_and_the_scan(
    client, provide, configure, clock
):
    configure(MAX_URLS=1, REQUEST_BUDGET=timedelta(minutes=10))
    provide(Posts)
    bulk_posts(31)
    crawl(client)
    unchanged = {"If-None-Match": client.get("/sitemap.xml")["ETag"]}
    Post.objects.filter(slug__in=["p0", "p1"]).update(published=False)
    clock.advance(seconds=61)
    assert len(statements(client, "/sitemap.xml", 304, **unchanged)) == 2
    assert client.get("/sitemap-posts-1.xml").status_code == 404
    clock.advance(minutes=10)
    assert client.get("/sitemap.xml").content.count(b"<loc>") == 29
