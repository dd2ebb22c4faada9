"""Changes that are announced, by a signal or by `invalidate()`: promises 1 and 3."""

import pytest
from django.core import serializers
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import ModelProvider, Url, invalidate
from tests.helpers import blog, bulk_posts, crawl, edit, fetch, post, writes
from tests.testapp.models import Category, Comment, Node, Owner, Post, Review, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


@pytest.fixture(params=["index", "file"])
def gone(request, client):
    """Crawl now; the result tells which of those paths a later visitor no longer gets.

    The visitor either starts at the index or goes straight to the files it knows.
    """

    def warm():
        before = crawl(client)
        if request.param == "index":
            return lambda: before.paths - crawl(client).paths
        return lambda: before.paths.difference(*(fetch(client, file) for file in before.files))

    return warm


def move_silently_and_report(comment):
    Comment.objects.update(post=Post.objects.get(slug="b"))
    invalidate(Comment.objects.get(pk=comment.pk))


def where(**conditions):
    return lambda self: Post.objects.filter(**conditions)


@pytest.mark.parametrize(
    "change",
    [Post.delete, lambda row: edit(row, published=False), lambda row: edit(row, slug="new")],
    ids=["delete", "unpublish", "rename"],
)
def test_a_withdrawn_page_is_gone_at_once(provide, configure, gone, change):
    configure(MAX_URLS=2)
    provide(Posts)
    rows = bulk_posts(5)
    missing = gone()
    change(rows[4])
    change(rows[0])
    assert missing() == blog("p0", "p4")


def test_additions_show_in_the_next_index(client, provide):
    provide(Posts)
    draft = post("draft", published=False)
    assert crawl(client).paths == set()
    post("new")
    edit(draft, published=True)
    assert crawl(client).paths == blog("new", "draft")


def test_a_thousand_waiting_pages_show_in_the_next_index(client, provide):
    provide(Posts)
    crawl(client)
    with transaction.atomic():
        rows = [post(f"p{n}") for n in range(1000)]
    assert crawl(client).paths == blog(*rows)


def test_a_withdrawal_does_not_wait_behind_a_long_backlog(client, provide, configure):
    provide(Posts)
    secret, _ = post("secret"), post("stays")
    (file,) = crawl(client).files
    invalidate(Post, [row.pk for row in bulk_posts(3000)[2:]])
    edit(secret, published=False)
    served = fetch(client, file)
    assert "/blog/stays/" in served
    assert "/blog/secret/" not in served
    assert "/blog/secret/" not in crawl(client).paths


@pytest.mark.django_db(transaction=True)
def test_a_rollback_changes_nothing(client, provide):
    provide(Posts)
    a, b = post("a"), post("b")
    before = crawl(client)
    with transaction.atomic():
        a.delete()
        edit(b, title="New")
        post("c")
        transaction.set_rollback(True)
    assert crawl(client) == before


def test_loaded_fixtures_are_seen(client, provide):
    provide(Posts)
    a = post("a")
    crawl(client)
    a.slug = "loaded"
    for loaded in serializers.deserialize("json", serializers.serialize("json", [a])):
        loaded.save()
    assert crawl(client).paths == blog("loaded")


@pytest.mark.django_db(transaction=True, databases=["default", "other"])
def test_a_source_on_another_database_is_tracked(client, provide):
    rows = Post.objects.using("other")
    provide(Posts, get_queryset=lambda self: rows.filter(published=True))
    a, b = rows.create(slug="a"), rows.create(slug="b")
    assert crawl(client).paths == blog("a", "b")
    with transaction.atomic(using="other"):
        b.delete()
        transaction.set_rollback(True, using="other")
    with transaction.atomic(using="other"):
        edit(a, published=False)
    assert crawl(client).paths == blog("b")


@pytest.mark.parametrize("attribute", ["related", "terms"])
def test_a_private_category_takes_its_pages_with_it(provide, gone, attribute):
    provide(Posts, **{"related": [], attribute: ["category"]})
    category = Category.objects.create(slug="course")
    post("lesson", category=category)
    post("other")
    missing = gone()
    edit(category, public=False)
    assert missing() == blog("lesson")


def test_a_related_row_brings_pages_in_and_moves_them(client, provide):
    provide(Posts, location=lambda self, obj: f"/{obj.category}/{obj}/")
    category = Category.objects.create(slug="old", public=False)
    post("a", category=category)
    assert crawl(client).paths == set()
    edit(category, public=True)
    assert crawl(client).paths == {"/old/a/"}
    (file,) = crawl(client).files
    edit(category, slug="new")
    assert "/old/a/" not in fetch(client, file)
    assert crawl(client).paths == {"/new/a/"}


@pytest.mark.parametrize(
    "change",
    [
        lambda category: edit(category.owner, active=False),
        lambda category: category.owner.delete(),
        lambda category: edit(category, owner=None),
        Category.delete,
    ],
    ids=["far-edit", "far-delete", "near-edit", "near-delete"],
)
def test_every_step_of_a_deep_relation_is_watched(provide, gone, change):
    provide(Posts, related=["category__owner"], get_queryset=where(category__owner__active=True))
    for slug in "ab":
        post(slug, category=Category.objects.create(slug=slug, owner=Owner.objects.create()))
    missing = gone()
    change(Category.objects.get(slug="a"))
    assert missing() == blog("a")


@pytest.mark.parametrize(
    "change",
    [
        lambda comment: edit(comment, approved=False),
        lambda comment: edit(comment, post=Post.objects.get(slug="b")),
        Comment.delete,
        move_silently_and_report,
    ],
    ids=["edit", "move", "delete", "invalidate"],
)
def test_a_reverse_relation_is_watched(provide, gone, change):
    provide(Posts, related=["comments"], get_queryset=where(comments__approved=True))
    comment = Comment.objects.create(post=post("a"))
    Comment.objects.create(post=post("b"))
    missing = gone()
    change(comment)
    assert missing() == blog("a")


@pytest.mark.parametrize(
    "change",
    [
        lambda row, tag: row.tags.remove(tag),
        lambda row, tag: row.tags.clear(),
        lambda row, tag: tag.post_set.remove(row),
        lambda row, tag: tag.post_set.clear(),
        lambda row, tag: edit(tag, public=False),
        lambda row, tag: tag.delete(),
    ],
    ids=["remove", "clear", "reverse-remove", "reverse-clear", "edit", "delete"],
)
def test_a_many_to_many_relation_is_watched(provide, gone, change):
    provide(Posts, terms=["tags"], get_queryset=where(tags__public=True))
    for slug in "ab":
        post(slug).tags.create(slug=slug)
    missing = gone()
    change(Post.objects.get(slug="a"), Tag.objects.get(slug="a"))
    assert missing() == blog("a")


def test_adding_a_tag_from_either_side_lists_the_page(client, provide):
    provide(Posts, related=["tags"], get_queryset=where(tags__public=True))
    a, b, tag = post("a"), post("b"), Tag.objects.create(slug="t")
    assert crawl(client).paths == set()
    a.tags.add(tag)
    tag.post_set.add(b)
    assert crawl(client).paths == blog("a", "b")


def archive(self):
    return [Url(f"/archive/{row.slug}/") for row in Post.objects.filter(published=True)]


@pytest.mark.parametrize("model", [Post, Review])
def test_a_watched_model_has_a_plain_provider_read_again(client, provide, gone, model):
    provide(Pages, watch=[Post], urls=archive)
    a, _ = model.objects.create(slug="a"), post("b")
    missing = gone()
    edit(a, slug="c")
    assert missing() == {"/archive/a/"}
    assert crawl(client).paths == {"/archive/b/", "/archive/c/"}


def test_moving_a_branch_moves_its_descendants(client, provide, gone):
    provide(ModelProvider, name="tree", model=Node, watch=[Node])
    a, c = Node.objects.create(slug="a"), Node.objects.create(slug="c")
    Node.objects.create(slug="b", parent=a)
    missing = gone()
    edit(a, parent=c)
    assert missing() == {"/a/", "/a/b/"}
    assert crawl(client).paths == {"/c/", "/c/a/", "/c/a/b/"}


@pytest.mark.parametrize(
    "report",
    [
        lambda row, provider: invalidate(row),
        lambda row, provider: invalidate(Post),
        lambda row, provider: invalidate(Post, [row.pk]),
        lambda row, provider: invalidate(Post, pks=[str(row.pk)]),
        lambda row, provider: invalidate(Post, Post.objects.values_list("pk", flat=True)),
        lambda row, provider: invalidate(Post.objects.filter(slug="a")),
        lambda row, provider: invalidate(row.category),
        lambda row, provider: invalidate(provider),
        lambda row, provider: invalidate("posts"),
    ],
    ids=[
        "instance",
        "model",
        "keys",
        "keys-as-text",
        "lazy-keys",
        "emptied-queryset",
        "related",
        "class",
        "name",
    ],
)
def test_invalidate_reports_a_silent_change(client, provide, gone, report):
    provider = provide(Posts)
    a, _ = post("a", category=Category.objects.create(slug="c")), post("b")
    missing = gone()
    Post.objects.filter(slug="a").update(slug="moved")
    report(a, provider)
    assert missing() == blog("a")
    assert crawl(client).paths == blog("moved", "b")


def test_invalidate_has_a_plain_provider_read_again(provide, gone):
    provider = provide(Pages, pages=["/a/", "/b/"])
    missing = gone()
    provider.pages = ["/b/"]
    invalidate(provider)
    assert missing() == {"/a/"}


def test_invalidating_no_keys_or_unknown_keys_changes_nothing(client, provide):
    provide(Posts)
    post("a")
    before = crawl(client)
    invalidate(Post, [])
    invalidate(Post, [10**9])
    assert crawl(client) == before


def test_invalidate_names_an_unknown_provider(provide):
    provide(Posts)
    with pytest.raises(Exception, match="psots"):
        invalidate("psots")


@pytest.mark.parametrize("model", [Post, Review, Category])
def test_a_save_adds_one_insert_and_runs_no_provider_code(client, provide, model):
    calls = []

    def get_queryset(self):
        calls.append(self)
        return Post.objects.all()

    row = model.objects.create(slug="a")
    with CaptureQueriesContext(connection) as plain:
        row.save()
    plain_count = len(plain)
    provide(Posts, get_queryset=get_queryset)
    provide(Posts, name="reviews", model=Review, terms=["category"], get_queryset=get_queryset)
    provide(Pages, watch=[Post, Category], urls=lambda self: calls.append(self) or [])
    crawl(client)
    calls.clear()
    with CaptureQueriesContext(connection) as tracked:
        row.save()
    assert len(tracked) == plain_count + 1
    assert ["INSERT" in sql for sql in writes(tracked) if "xmlsitemap" in sql] == [True]
    assert calls == []


def test_a_model_that_no_provider_names_costs_nothing(provide, django_assert_num_queries):
    provide(Posts)
    with django_assert_num_queries(1):
        Node.objects.create(slug="a")
