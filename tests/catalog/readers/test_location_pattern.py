from datetime import UTC, datetime

import pytest
from django.core.checks import run_checks
from django.db.models.signals import post_init

from django_xmlsitemap import explain
from tests.helpers import blog, bulk_posts, command, crawl, edit, fetch, post, sync
from tests.testapp.models import Category, Post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db
PATTERN = "/blog/{slug}/"


@pytest.mark.parametrize("content_fields", [(), ("title", "body")])
@pytest.mark.parametrize("lastmod_field", [None, "updated_at"])
def test_switching_to_a_pattern_changes_no_byte(
    client, provide, clock, content_fields, lastmod_field
):
    options = {"content_fields": content_fields, "lastmod_field": lastmod_field}
    for slug in ("plain", "café", "100%", "a b&c'd", "x?y#z", "%41"):
        post(slug, updated_at=clock.ago(days=40))
    by_instance = provide(Posts, **options)
    before = crawl(client)

    provide.remove(by_instance)
    provide(Posts, location_pattern=PATTERN, **options)
    assert sync() == (0, 0, 0)
    assert [file.content for file in crawl(client).files] == [f.content for f in before.files]
    assert len(before.urls) == 6


def test_a_pattern_makes_instances_of_a_sample_only(client, provide):
    provide(Posts, location_pattern=PATTERN)
    bulk_posts(30)
    made = []

    def note(instance, **kwargs):
        made.append(instance)

    post_init.connect(note, sender=Post)
    assert crawl(client).paths == blog(*(f"p{n}" for n in range(30)))
    assert len(made) == 10


def test_edits_and_withdrawals_show(client, provide, clock):
    provide(Posts, location_pattern=PATTERN)
    edited, withdrawn, silent = bulk_posts(3)
    (file,) = crawl(client).files

    edit(edited, title="New")
    edit(withdrawn, published=False)
    assert fetch(client, file) == blog("p0", "p2")
    assert crawl(client)["/blog/p0/"].lastmod
    Post.objects.filter(pk=silent.pk).update(published=False)
    assert sync() == (0, 0, 1)


def test_related_columns_are_formatted_and_watched(client, provide):
    pattern = "/{category__slug}/{updated_at:%Y}/{pk}/"
    provide(Posts, related=(), location_pattern=pattern)
    assert [m for m in run_checks(tags=["xmlsitemap"]) if m.is_serious()] == []
    category = Category.objects.create(slug="news")
    row = post("a", category=category, updated_at=datetime(2024, 3, 9, tzinfo=UTC))
    assert crawl(client).paths == {f"/news/2024/{row.pk}/"}

    edit(category, slug="views")
    assert crawl(client).paths == {f"/views/2024/{row.pk}/"}
    assert explain(f"/views/2024/{row.pk}/").listed


def test_a_null_costs_one_page(client, provide):
    provide(Posts, location_pattern="/{category__slug}/{slug}/")
    post("a", category=Category.objects.create(slug="news"))
    post("b")
    assert crawl(client).paths == {"/news/a/"}
    assert "category__slug is null" in command("status")


def test_text_is_stored_as_it_is(client, provide):
    awkward = 'tab\t, "quote", back\\slash, \\N and\nline'
    provide(Posts, location=lambda self, obj: f"https://other.example/{awkward}")
    post("a")
    assert crawl(client).paths == set()
    assert awkward in command("status")
