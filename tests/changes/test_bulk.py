"""Bulk operations, `batched()` and the bound on waiting changes: promise 10."""

import asyncio
import threading
from contextlib import suppress
from contextvars import copy_context

import pytest
from asgiref.sync import async_to_sync
from django.core.exceptions import SynchronousOnlyOperation
from django.db import DatabaseError, connection, connections, transaction
from django.db.models.signals import post_delete, pre_delete
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import batched, invalidate
from django_xmlsitemap.changes import outbox, recorder
from django_xmlsitemap.models import PendingChange
from tests.helpers import blog, bulk_posts, crawl, edit, post
from tests.stopwatch import PATIENCE
from tests.testapp.models import Category, Comment, Post, Tag
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db
committing = pytest.mark.django_db(transaction=True)


def ours(queries):
    return [query["sql"] for query in queries if "xmlsitemap_" in query["sql"]]


def in_thread(function):
    def run():
        try:
            function()
        finally:
            connections.close_all()

    thread = threading.Thread(target=copy_context().run, args=[run])
    thread.start()
    thread.join(PATIENCE)
    assert not thread.is_alive()


@pytest.mark.parametrize(
    ("operation", "left"),
    [
        (lambda: Comment.objects.exclude(post__slug="p0").delete(), ["p0"]),
        (lambda: Post.objects.exclude(slug="p0").delete(), ["p0"]),
        (lambda: Category.objects.all().delete(), []),
        (lambda: Tag.objects.all().delete(), []),
        (lambda: Tag.objects.get().post_set.clear(), []),  # noqa: PLW0108
        (lambda: Tag.objects.get().post_set.set(Post.objects.filter(slug="p0")), ["p0"]),
    ],
    ids=["related", "cascade", "set-null", "term", "clear", "set"],
)
def test_a_bulk_operation_is_one_insert(client, provide, operation, left):
    rows = Post.objects.exclude(comments=None).exclude(tags=None).exclude(category=None)
    provide(Posts, related=["comments", "tags", "category"], get_queryset=lambda self: rows.all())
    posts = bulk_posts(120, category=Category.objects.create())
    Comment.objects.bulk_create(Comment(post=row) for row in posts * 2)
    Tag.objects.create().post_set.add(*posts)
    assert len(crawl(client).paths) == 120
    with CaptureQueriesContext(connection) as queries:
        operation()
    assert len(ours(queries)) == 1
    assert crawl(client).paths == blog(*left)


def test_a_failed_deletion_does_not_hold_back_later_changes(client, provide):
    provide(Posts)
    rows = bulk_posts(3)
    crawl(client)

    def refuse(**kwargs):
        raise ValueError

    post_delete.connect(refuse, sender=Post)
    with pytest.raises(ValueError), transaction.atomic():  # noqa: PT011
        Post.objects.all().delete()
    post_delete.disconnect(refuse, sender=Post)
    with transaction.atomic():
        pre_delete.send(Post, instance=rows[0], using="default", origin=rows[0])
        edit(rows[0], published=False)
    rows[1].delete()
    assert crawl(client).paths == blog("p2")


def test_nested_batches_are_one_insert(client, provide):
    provide(Posts)
    old = post("old")
    crawl(client)
    add = batched()(post)
    with CaptureQueriesContext(connection) as queries, batched():
        rows = [add(f"p{n}") for n in range(20)]
        old.delete()
        assert ours(queries) == []
    assert len(ours(queries)) == 1
    assert crawl(client).paths == blog(*rows)


def test_a_huge_batch_becomes_a_resync(client, provide):
    provide(Posts)
    old, _ = post("old"), post("stays")
    crawl(client)
    with batched():
        edit(old, published=False)
        invalidate("posts", range(10**6, 10**6 + 20_001))
    assert PendingChange.objects.count() == 1
    assert crawl(client).paths == blog("stays")


@committing
def test_a_batch_is_recorded_on_an_exception(client, provide):
    provide(Posts)
    crawl(client)
    with suppress(KeyError), batched():
        post("a")
        raise KeyError
    assert crawl(client).paths == blog("a")


@pytest.mark.django_db(transaction=True, databases=["default", "other"])
@pytest.mark.parametrize(
    "fail",
    [lambda: Post.objects.create(slug=None), lambda: connection.cursor().execute("SELECT nil")],
    ids=["orm", "raw"],
)
def test_a_batch_in_a_broken_transaction_keeps_the_error_and_other_databases_changes(
    client, provide, fail, caplog, monkeypatch
):
    monkeypatch.setattr(recorder, "_process", recorder._Process())
    rows = Post.objects.using("other")
    provide(Posts, get_queryset=lambda self: rows.all())
    a, _ = rows.create(slug="a"), rows.create(slug="b")
    crawl(client)

    @transaction.atomic
    @batched()
    def run():
        post("rolled-back")
        a.delete()
        fail()

    with pytest.raises(DatabaseError, match=r"slug|nil"):
        run()
    assert crawl(client).paths == blog("b")
    assert not caplog.records


@committing
def test_a_batch_leaves_other_threads_alone(client, provide):
    provide(Posts)
    crawl(client)
    with batched():
        post("mine")
        in_thread(lambda: post("theirs"))
        assert PendingChange.objects.get().key == str(Post.objects.get(slug="theirs").pk)
    assert crawl(client).paths == blog("mine", "theirs")


def test_an_async_batch_and_a_task_that_outlives_it(client, provide):
    provide(Posts)
    crawl(client)

    async def late(ended):
        await ended.wait()
        await Post.objects.acreate(slug="late")

    async def run():
        ended = asyncio.Event()
        async with batched():
            await asyncio.gather(*(Post.objects.acreate(slug=slug) for slug in "abc"))
            task = asyncio.create_task(late(ended))
        ended.set()
        await task
        with pytest.raises(SynchronousOnlyOperation, match="async with"), batched():
            pass

    with CaptureQueriesContext(connection) as queries:
        async_to_sync(run)()
    assert len(ours(queries)) == 2
    assert crawl(client).paths == blog("a", "b", "c", "late")


@pytest.fixture
def small_bound(monkeypatch):
    monkeypatch.setattr(outbox, "MOST_WAITING", 20)
    monkeypatch.setattr(outbox, "TRIM_EVERY", 7)


@committing
@pytest.mark.parametrize("at_once", [1, 9])
def test_waiting_changes_are_bounded_and_none_is_lost(client, provide, small_bound, at_once):
    provide(Posts)
    secret, _ = post("secret"), post("stays")
    crawl(client)
    edit(secret, published=False)
    for _ in range(70):
        with transaction.atomic():
            invalidate(Post, range(10**6, 10**6 + at_once))
    assert PendingChange.objects.count() <= 30
    assert not PendingChange.objects.filter(key=str(secret.pk)).exists()
    assert crawl(client).paths == blog("stays")


@committing
@pytest.mark.skipif(connection.vendor == "sqlite", reason="It has one writer at a time.")
def test_trimming_waits_for_nobody(provide, small_bound):
    provide(Posts)
    row = post("a")
    first = PendingChange.objects.get().pk
    invalidate(Post, range(10**6, 10**6 + 15))
    with transaction.atomic():
        PendingChange.objects.filter(pk=first).delete()  # As a request that applies it does.
        post("uncommitted")
        in_thread(lambda: [row.save() for _ in range(60)])
    assert PendingChange.objects.count() <= 31


def test_a_deletion_that_is_tried_again_or_that_deletes_other_rows(provide):
    provide(Posts)
    first, second, third = bulk_posts(3)
    expected = {str(row.pk) for row in (first, second, third)}
    rows, failures = Post.objects.exclude(pk=third.pk), [ValueError]

    def meddle(instance, **kwargs):
        if failures:
            raise failures.pop()
        if instance.slug == first.slug:
            third.delete()

    post_delete.connect(meddle, sender=Post)
    try:
        with suppress(ValueError), transaction.atomic():
            rows.delete()
        rows.delete()
    finally:
        post_delete.disconnect(meddle, sender=Post)
    assert set(PendingChange.objects.values_list("key", flat=True)) == expected
