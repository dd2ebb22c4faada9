"""A sync finds what a provider depends on but does not watch, and what that cost."""

import json
import re

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connection

from django_xmlsitemap import ModelProvider
from django_xmlsitemap.models import Rule
from tests.helpers import bulk_posts, command, crawl, post
from tests.testapp.models import Category, Comment, IntegerPage, Owner, Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


class Bare(ModelProvider):
    name = "bare"
    model = Post

    def get_queryset(self):
        return Post.objects.filter(published=True)


def where(**conditions):
    return {"get_queryset": lambda self: Post.objects.filter(**conditions)}


def codes(*args):
    found = re.findall(r" \[([\w:., -]+)\]$", command("sync", *args), re.MULTILINE)
    return [code for codes in found for code in codes.split(", ")]


@pytest.mark.parametrize(
    ("conditions", "label", "line"),
    [
        ({"category__public": True}, "Category", 'related = ["category"]'),
        ({"category__owner__active": True}, "Owner", 'related = ["category", "category__owner"]'),
        ({"tags__public": True}, "Tag", 'related = ["tags"]'),
        ({"pk__in": Comment.objects.values("post")}, "Comment", 'related = ["comments"]'),
        (
            {"slug__in": IntegerPage.objects.values("slug")},
            "IntegerPage",
            'watch = ["testapp.IntegerPage"]',
        ),
    ],
)
def test_the_line_that_is_given_ends_the_warning(provide, conditions, label, line):
    provider = provide(Bare, **where(**conditions))
    for output in (command("sync", "--dry-run"), command("sync"), command("status")):
        assert re.search(rf"{re.escape(line)} \[[^]]*unwatched:testapp\.{label}\b", output)
    provide.remove(provider)
    option, values = line.split(" = ")
    provide(Bare, **where(**conditions), **{option: json.loads(values)})
    assert codes() == []


def test_raw_sql_of_a_plain_provider_in_a_request(client, provide):
    def urls(self):
        with connection.cursor() as cursor:
            cursor.execute("select slug from testapp_category")
            return ["/a/", *(f"/{slug}/" for (slug,) in cursor.fetchall())]

    provide(Pages, urls=urls, watch=[Owner])
    provide(Posts)  # What another provider watches is no help.
    crawl(client)
    assert 'watch = ["testapp.Owner", "testapp.Category"]' in command("status")
    assert all("QueryLog" not in repr(wrapper) for wrapper in connection.execute_wrappers)


@pytest.mark.parametrize(
    ("silenced", "left"),
    [("unwatched", []), ("unwatched:testapp.Owner", ["unwatched:testapp.Category"])],
)
def test_silencing(provide, silenced, left):
    provide(Bare, **where(category__owner__active=True), silenced_warnings=[silenced])
    assert codes() == left


def test_content_types_and_our_own_tables_are_no_dependency(provide):
    def location(self, obj):
        return f"/{ContentType.objects.count()}/{Rule.objects.count()}/{obj.slug}/"

    provide(Bare, location=location)
    bulk_posts(12)
    assert codes() == []


@pytest.mark.parametrize("languages", [[], ["en", "de"]])
def test_a_query_for_each_row(provide, languages):
    bulk_posts(12, category=Category.objects.create(slug="c"))
    options = {
        "location": lambda self, obj: f"/{obj.category.slug}/{obj.slug}/",
        "languages": languages,
    }
    provider = provide(Bare, watch=[Category], **options)
    assert "for each row, to testapp.Category" in command("sync")
    assert "prepare()" in command("status")
    provide.remove(provider)
    provide(Bare, related=["category"], **options)
    assert codes() == []


def test_nothing_is_missed_while_changes_are_not_tracked(provide, configure):
    configure(TRACK_CHANGES=False)
    provide(Bare)
    assert codes() == []
    post("a")
    assert codes() == []


def test_a_wrapper_that_is_added_during_a_read_stays(provide):
    """Monitoring tools add theirs on `connection_created`, which a provider's query may send."""

    def monitor(execute, *args):
        return execute(*args)

    def get_queryset(self):
        if monitor not in connection.execute_wrappers:
            connection.execute_wrappers.append(monitor)
        return Post.objects.all()

    before = [*connection.execute_wrappers]
    provide(Bare, get_queryset=get_queryset)
    command("sync")
    assert connection.execute_wrappers.pop() is monitor
    assert connection.execute_wrappers == before
