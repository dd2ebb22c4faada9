"""Screens, counts and the noindex header foresee what is then stored, for failing pages too."""

import pytest
from django.db import transaction
from django.utils import translation

from django_xmlsitemap import set_rule
from django_xmlsitemap.catalog.impact import impact_of
from django_xmlsitemap.catalog.rules import store, target_for
from django_xmlsitemap.catalog.standing import forecast
from django_xmlsitemap.features.noindex.lookup import is_hidden_at
from django_xmlsitemap.sites import get_sites
from tests.helpers import SITE, crawl, edit, post
from tests.testapp.models import Post, Review, Tag
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db


@pytest.fixture(params=[(), ("en", "de")], ids=["the row", "one language"])
def failing(request, client, provide):
    """A tagged post that was listed at /a/, and whose address has begun to raise."""
    broken = []

    def location(self, obj):
        if translation.get_language() == "de":
            return f"/de/{obj.slug}/"
        return 1 / 0 if broken else f"/{obj.slug}/"

    provide(Posts, terms=["tags"], languages=request.param, location=location)
    row = post("a")
    row.tags.add(Tag.objects.create(slug="t"))
    crawl(client)
    broken.append(True)
    return row


def is_hidden_before_changes_apply(path):
    with transaction.atomic():
        return is_hidden_at(next(iter(get_sites())), path)


@pytest.mark.parametrize("kind", ["page", "path", "term", "model"])
def test_a_page_that_raises_is_foreseen_as_it_is_kept(client, failing, kind):
    value = {"page": failing, "path": "/a/", "term": failing.tags.get(), "model": Post}[kind]
    target, key = target_for(kind, value), str(failing.pk)
    assert f"{SITE}/a/" in impact_of({target: "noindex"}).hiding_examples

    rule = store(target, noindex=True)
    assert is_hidden_before_changes_apply("/a/")
    urls = forecast("testapp.post", [key])[key]
    assert [url.excluded_by for url in urls if url.page.path == "/a/"] == [rule.pk]
    assert "/a/" not in crawl(client).paths

    assert f"{SITE}/a/" in impact_of({target: None}).joining_examples
    rule.delete()
    assert not is_hidden_before_changes_apply("/a/")
    assert "/a/" in crawl(client).paths


def test_a_subclass_stays_hidden_while_its_provider_fails(client, provide, monkeypatch):
    provide(Posts)
    review = Review.objects.create(slug="r")
    set_rule(model=Review, noindex=True)
    crawl(client)
    edit(review, title="A change that waits")
    monkeypatch.setattr(Posts, "get_queryset", lambda self: 1 / 0)
    assert is_hidden_before_changes_apply("/blog/r/")
    assert not impact_of({target_for("path", "/blog/*"): True}).is_complete


def test_an_address_that_a_hidden_row_gave_up_is_not_hidden(client, provide):
    provide(Posts, urls_for=lambda self, obj: ["/a/"] if obj.title else [])
    row = post("a", title="A")
    set_rule(page=row, noindex=True)
    crawl(client)
    edit(row, title="")
    assert not is_hidden_before_changes_apply("/a/")
