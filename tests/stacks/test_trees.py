from contextlib import suppress
from random import Random

import pytest
from django.contrib.sitemaps import GenericSitemap
from django.db import connection, transaction
from django.test import override_settings
from django.test.utils import CaptureQueriesContext
from treebeard.exceptions import InvalidMoveToDescendant
from treebeard.models import Node

from django_xmlsitemap import ModelProvider, batched, invalidate
from django_xmlsitemap.contrib.sitemaps import register_sitemaps
from tests.helpers import command, crawl, edit, stored_paths, writes
from tests.stacks.library import models as m
from tests.stacks.recipes import Books

TREES = [m.PathNode, m.SetNode, m.ListNode, m.MpttNode, m.Section]
PARENT = {m.MpttNode: "up", m.Section: "parent", m.Folder: "parent_folder"}


def node(model, slug):
    return model.objects.get(slug=slug)


def add(model, slug, under=None):
    parent = under and node(model, under)
    if not issubclass(model, Node):
        return model.objects.create(slug=slug, **{PARENT[model]: parent})
    if parent:
        return model.objects.add_child(parent, create_kwargs={"slug": slug})
    return model.objects.add_root(create_kwargs={"slug": slug})


def move(model, slug, under):
    moving, target = node(model, slug), node(model, under)
    if issubclass(model, Node):
        model.objects.move(moving, target, "first-child")
    elif model is m.MpttNode:
        moving.move_to(target)
    else:
        edit(moving, parent=target)


def plant(model):
    """/a/x/y/z/, /b/c/ and /other/."""
    for slug, under in zip("axyzbc", [None, "a", "x", "y", None, "b"], strict=True):
        add(model, slug, under)
    add(model, "other")


def live(model):
    return {row.get_absolute_url() for row in model.objects.all()}


def ours(queries):
    return [sql for sql in writes(queries) if "xmlsitemap" in sql]


@pytest.mark.parametrize("way", ["own", "related", "own sitemap", "related sitemap"])
@pytest.mark.parametrize("tree", TREES)
def test_a_change_reads_its_branch_again_and_no_more(client, provide, tree, way):
    plant(tree)
    model, related, read = tree, [], set()
    if way.startswith("related"):
        model, related = m.Book, [tree._meta.model_name]
        for row in tree.objects.all():
            m.Book.objects.create(slug=row.slug, **{related[0]: row})

    def prepare(self, objects):
        read.update(obj.slug for obj in objects)
        return objects

    if way.endswith("sitemap"):
        sitemap = GenericSitemap({"queryset": model.objects.order_by("pk")})
        register_sitemaps({"rows": sitemap}, {"rows": {"prepare": prepare}})
    else:
        provide(ModelProvider, name="rows", model=model, related=related, prepare=prepare)
    assert crawl(client).paths == live(model)
    for change, branch in [
        (lambda: edit(node(tree, "a"), slug="top"), {"top", "a", "x", "y", "z"}),
        (lambda: move(tree, "x", "b"), {"x", "y", "z"}),
        (lambda: node(tree, "y").delete(), set()),
    ]:
        before = live(model)
        read.clear()
        with CaptureQueriesContext(connection) as queries:
            change()
        assert (len(ours(queries)), read) == (1, set())
        command("run")
        assert read <= branch
        assert stored_paths() == live(model) != before


@pytest.mark.parametrize("tree", [m.PathNode, m.SetNode])
def test_a_moved_branch_is_found_after_later_moves_have_shifted_it(client, provide, tree):
    plant(tree)
    provide(ModelProvider, name="rows", model=tree)
    crawl(client)
    move(tree, "y", "b")
    move(tree, "other", "b")
    tree.objects.move(node(tree, "c"), node(tree, "a"), "left")
    assert crawl(client).paths == live(tree)


@pytest.mark.parametrize("option", [{"terms": ["shelves"]}, {"watch": [m.PathNode]}])
def test_a_move_is_heard_through_terms_and_watch(client, provide, option):
    plant(m.PathNode)
    m.Book.objects.create(slug="book").shelves.add(node(m.PathNode, "z"))
    provide(ModelProvider, name="books", model=m.Book, **option)
    crawl(client)
    move(m.PathNode, "x", "b")
    assert crawl(client).paths == {"/b/x/y/z/book/"}
    node(m.PathNode, "x").delete()
    assert crawl(client).paths == {"/book/"}


def test_the_recipe_follows_any_number_of_ancestors(client, provide):
    for depth in range(12):
        last = add(m.Section, f"s{depth}", (depth and f"s{depth - 1}") or None)
    m.Book.objects.create(slug="book", section=last)
    provide(Books)
    crawl(client)
    m.Section.objects.filter(slug="s0").update(slug="top")
    invalidate(node(m.Section, "top"))
    (path,) = crawl(client).paths
    assert path.startswith("/top/s1/")


def test_children_that_outlive_their_parent_get_new_addresses(client, provide):
    plant(m.Folder)
    provide(ModelProvider, name="rows", model=m.Folder)
    crawl(client)
    node(m.Folder, "x").delete()
    assert crawl(client).paths == live(m.Folder) >= {"/y/z/"}


def test_a_cycle_ends(client, provide):
    plant(m.Section)
    provide(ModelProvider, name="rows", model=m.Section, location=lambda _, obj: f"/{obj.slug}/")
    crawl(client)
    edit(node(m.Section, "a"), slug="loop", parent=node(m.Section, "z"))
    assert "/loop/" in crawl(client).paths


def test_a_tree_that_no_provider_needs_costs_nothing():
    plant(m.PathNode)
    with CaptureQueriesContext(connection) as queries:
        move(m.PathNode, "x", "b")
    assert not ours(queries)


def queries_of_a_move(tree):
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        move(tree, "x", "b")
        transaction.set_rollback(True)
    return len(queries)


@pytest.mark.parametrize("tree", [m.PathNode, m.SetNode])
def test_a_move_costs_two_queries_or_none_if_changes_are_not_tracked(provide, settings, tree):
    plant(tree)
    bare = queries_of_a_move(tree)
    provide(ModelProvider, name="rows", model=tree)
    edit(node(tree, "other"))  # PostgreSQL's first INSERT has a savepoint.
    with override_settings(XMLSITEMAP={**settings.XMLSITEMAP, "TRACK_CHANGES": False}):
        assert queries_of_a_move(tree) == bare
    assert queries_of_a_move(tree) == bare + 2


@pytest.mark.parametrize("tree", [m.PathNode, m.SetNode])
def test_a_move_calls_no_default_of_a_field(client, provide, monkeypatch, tree):
    plant(tree)
    provide(ModelProvider, name="rows", model=tree)
    crawl(client)
    with monkeypatch.context() as patch:
        patch.setattr(tree._meta.get_field("slug"), "_get_default", lambda: 1 / 0)
        move(tree, "x", "b")
    assert "/b/x/y/z/" in crawl(client).paths


@pytest.mark.parametrize("tree", [m.PathNode, m.SetNode, m.ListNode])
def test_moves_to_any_position(client, provide, tree):
    plant(tree)
    provide(ModelProvider, name="rows", model=tree)
    crawl(client)
    chance = Random(1)
    positions = ["first-child", "last-child", "left", "right", "first-sibling", "last-sibling"]
    for _ in range(15):
        for _ in range(2):
            nodes = [node(tree, slug) for slug in chance.sample("axyzbc", 2)]
            with suppress(InvalidMoveToDescendant):
                tree.objects.move(*nodes, chance.choice(positions))
        assert crawl(client).paths == live(tree)


@pytest.mark.parametrize("tree", TREES)
def test_a_tree_counts_as_watched(provide, tree):
    plant(tree)
    name = tree._meta.model_name
    m.Book.objects.create(slug="book", **{name: node(tree, "z")})
    provide(ModelProvider, name="nodes", model=tree)
    books = provide(ModelProvider, name="books", model=m.Book)
    assert "unwatched" in command("sync", "books")
    provide.remove(books)
    provide(books, related=[name])
    assert "unwatched" not in command("sync")


def test_hundreds_of_branches_change_at_once(client, provide):
    m.PathNode.objects.bulk_create(
        m.PathNode(slug=f"n{n}", path=f"{n:04}", depth=1) for n in range(1, 1001)
    )
    provide(ModelProvider, name="rows", model=m.PathNode)
    crawl(client)
    m.PathNode.objects.filter(slug="n1000").update(slug="last")
    with batched():
        for row in m.PathNode.objects.all():
            invalidate(row)
    assert "/last/" in crawl(client).paths


@pytest.mark.django_db
@pytest.mark.parametrize("pattern", [None, "/{slug}/"])
@pytest.mark.parametrize("model", TREES)
def test_a_neighbours_move_dates_no_other_page(client, provide, model, pattern):
    provide(ModelProvider, name="nodes", model=model, location_pattern=pattern)
    plant(model)
    crawl(client)
    move(model, "c", "a")
    command("sync")
    assert {url.path for url in crawl(client).urls if url.lastmod} <= {"/a/c/", "/c/"}
