"""A sync passes quickly over rows that look unchanged. It must still notice every difference."""

import pytest
from django.apps import apps
from django.core.management import CommandError

from django_xmlsitemap import Url, explain, set_rule
from tests.helpers import blog, bulk_posts, crawl, post, sync
from tests.testapp.models import Post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db


@pytest.fixture(params=[None, "/blog/{slug}/", "https://site.example/blog/{slug}/"])
def pattern(request):
    return request.param


@pytest.mark.parametrize("content_fields", [(), ("title",)])
@pytest.mark.parametrize("with_rules", [False, True])
def test_a_sync_finds_each_silent_change(
    client, provide, clock, pattern, content_fields, with_rules
):
    provide(Posts, location_pattern=pattern, content_fields=content_fields)
    renamed, edited, withdrawn, hidden, _ = bulk_posts(5, updated_at=clock.ago(days=9))
    if with_rules:
        set_rule(page=hidden, include=False)
    sync()
    assert sync() == (0, 0, 0)

    clock.advance(days=1)
    Post.objects.filter(pk=renamed.pk).update(slug="café")
    Post.objects.filter(pk=edited.pk).update(title="New", updated_at=clock.ago(seconds=1))
    Post.objects.filter(pk=withdrawn.pk).update(published=False)
    Post.objects.bulk_create([Post(slug="new")])
    assert sync() == (1, 2, 1)
    assert crawl(client).paths == blog("caf%C3%A9", "p1", "p4", "new", *["p3"] * (not with_rules))
    assert sync() == (0, 0, 0)


def test_a_sync_follows_rules_that_changed_silently(client, provide, pattern):
    provide(Posts, location_pattern=pattern)
    bulk_posts(3)
    set_rule(path="/blog/p1*", priority=0.2)
    sync()
    rules = apps.get_model("xmlsitemap.Rule").objects.all()

    rules.update(include=False)
    assert sync() == (0, 0, 1)
    assert crawl(client).paths == blog("p0", "p2")
    rules._raw_delete(rules.db)
    assert sync() == (1, 0, 0)


def test_a_sync_drops_what_a_provider_no_longer_gives(client, provide):
    def urls_for(self, obj):
        yield Url(obj.get_absolute_url(), priority=1 if obj.slug == "p0" else None)
        yield Url(f"{obj.get_absolute_url()}print/", key="print")

    before = provide(Posts, urls_for=urls_for)
    bulk_posts(2)
    sync()

    provide.remove(before)
    provide(Posts)
    assert sync() == (0, 0, 2)
    pages = crawl(client)
    assert pages.paths == blog("p0", "p1")
    assert pages["/blog/p0/"].priority == pages["/blog/p1/"].priority


def test_a_row_that_begins_to_raise_costs_only_itself(client, provide):
    def location(self, obj):
        return f"/blog/{obj.slug}/{1 // len(obj.title)}"

    provide(Posts, location=location)
    first, second = bulk_posts(2, title="x")
    sync()

    Post.objects.filter(pk=first.pk).update(title="")
    Post.objects.filter(pk=second.pk).update(slug="moved")
    with pytest.raises(CommandError):
        sync()
    assert crawl(client).paths == {"/blog/p0/1", "/blog/moved/1"}
    assert explain("/blog/p0/1").listed


def test_a_url_that_a_new_domain_makes_too_long_is_refused(client, provide, configure):
    provide(Posts, location=lambda self, obj: "/" + obj.slug * 1010)
    post("a")
    post("bb")
    assert sync() == (2, 0, 0)
    configure(SITES=["https://www.a-much-longer-name.example"])
    with pytest.raises(CommandError, match="1 of the pages failed"):
        sync()
    assert [url.loc[-2:] for url in crawl(client).urls] == ["aa"]
