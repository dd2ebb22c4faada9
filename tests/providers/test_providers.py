from datetime import UTC, date, datetime
from uuid import UUID

import pytest
from django.db import connection

from django_xmlsitemap import ModelProvider, Url, invalidate
from tests.helpers import SITE, blog, bulk_posts, crawl, edit, fetch, post, sync
from tests.testapp import models
from tests.testapp.models import FeaturedPost, Post, Review, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def test_a_model_provider_lists_what_its_queryset_returns(client, provide):
    post("public")
    post("draft", published=False)
    provide(Posts)
    assert crawl(client).locs == {f"{SITE}/blog/public/"}


def test_a_name_and_a_model_are_enough(client, provide):
    provide(ModelProvider, name="posts", model=Post)
    post("a")
    assert crawl(client).paths == blog("a")


def test_a_provider_contributes_thousands_of_generated_pages(client, provide):
    paths = {f"/tags/{tag}/page/{page}/" for tag in range(50) for page in range(50)}
    provide(Pages, pages=sorted(paths))
    crawled = crawl(client)
    assert crawled.paths == paths
    assert sorted(len(file.urls) for file in crawled.files) == [500, 1000, 1000]


def test_location_replaces_get_absolute_url(client, provide):
    provide(Posts, location=lambda self, obj: f"/read/{obj.slug}")
    post("a")
    assert crawl(client).paths == {"/read/a"}


def test_a_row_may_have_any_number_of_urls(client, provide):
    def urls_for(self, obj):
        for n in range(obj.views):
            yield Url(f"/{obj.slug}/{n}/")

    provide(Posts, urls_for=urls_for)
    a = post("a", views=3)
    post("none", views=0)
    assert crawl(client).paths == {"/a/0/", "/a/1/", "/a/2/"}
    edit(a, views=1)
    assert crawl(client).paths == {"/a/0/"}
    edit(a, views=2, slug="b")
    assert crawl(client).paths == {"/b/0/", "/b/1/"}


def test_a_queryset_that_repeats_rows_lists_each_once(client, provide):
    a = post("a")
    a.tags.add(Tag.objects.create(slug="x"), Tag.objects.create(slug="y"))
    provide(Posts, get_queryset=lambda self: Post.objects.filter(tags__public=True))
    assert crawl(client).paths == blog("a")


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows.order_by("-slug"),
        lambda rows: rows.order_by("?"),
        lambda rows: rows.distinct(),
        lambda rows: rows.only("slug"),
        lambda rows: rows.select_related("category").prefetch_related("tags"),
    ],
    ids=["ordered", "random", "distinct", "only", "prefetched"],
)
def test_the_querysets_shape_loses_no_page(client, provide, shape):
    rows = bulk_posts(30)
    provide(Posts, get_queryset=lambda self: shape(Post.objects.all()))
    assert crawl(client).paths == blog(*rows)


def test_a_provider_knows_its_site(client, provide, configure):
    configure(SITES=[{"URL": SITE, "NAME": "main"}])
    provide(Pages, urls=lambda self: [Url(f"{self.site.url.rstrip('/')}/{self.site.name}/")])
    assert crawl(client).locs == {f"{SITE}/main/"}


def test_a_providers_own_hints_are_written_and_a_urls_beat_them(client, provide):
    special = Url("/b/", changefreq="never", priority=0)
    provide(Pages, changefreq="hourly", priority=0.4, pages=["/a/", special])
    crawled = crawl(client)
    assert (crawled["/a/"].changefreq, float(crawled["/a/"].priority)) == ("hourly", 0.4)
    assert (crawled["/b/"].changefreq, float(crawled["/b/"].priority)) == ("never", 0)


def test_hints_can_be_left_out(client, provide, configure):
    provide(Pages, changefreq="hourly", priority=0.4, pages=["/a/"])
    crawl(client)
    configure(CHANGEFREQ=False, PRIORITY=False)
    page = crawl(client)["/a/"]
    assert (page.changefreq, page.priority) == (None, None)


KEYS = {
    "integer": (models.IntegerPage, [-5, 0, 9, 10, 2**62]),
    "uuid": (models.UuidPage, [UUID(int=n * 7**40, version=4) for n in range(5)]),
    "long": (models.StringPage, ["x" * 254 + end for end in "abcde"]),
    "case": (models.StringPage, ["a", "A", "a ", "á", "B"]),
    "punctuation": (models.StringPage, ["*", "", '["a", 1]', "a,b:%_'\\", "日本語" * 80]),
    "date": (models.DatePage, [date(2024, 3, day) for day in range(1, 6)]),
    "datetime": (models.MomentPage, [datetime(2024, 3, 9, 1, 2, 3, n, UTC) for n in range(5)]),
    "composite": (models.CompositePage, [("a", 1), ("a", 10), ("a,1", 0), ("b", 1), ("b", 2)]),
}


@pytest.mark.parametrize("kind", KEYS)
def test_any_kind_of_primary_key_is_tracked(client, provide, configure, clock, kind):
    if kind == "case" and connection.vendor == "mysql":
        pytest.skip("MySQL holds these keys to be equal in the source table itself.")
    model, keys = KEYS[kind]
    configure(MAX_URLS=2)
    provide(
        ModelProvider,
        name="keyed",
        model=model,
        get_queryset=lambda self: model.objects.filter(published=True),
    )
    rows = [model.objects.create(pk=key, slug=f"k{n}") for n, key in enumerate(keys)]
    before = crawl(client)
    assert before.paths == {f"/k{n}/" for n in range(5)}
    assert sync() == (0, 0, 0)

    edit(rows[0], published=False)
    assert "/k0/" not in fetch(client, before.file_of("/k0/"))
    rows[1].delete()
    edit(rows[2], slug="moved")
    assert crawl(client).paths == {"/moved/", "/k3/", "/k4/"}

    model.objects.filter(slug="k3").update(published=False)
    invalidate(model, [keys[3]])
    assert crawl(client).paths == {"/moved/", "/k4/"}

    model.objects.filter(slug="k4").update(published=False)
    model.objects.filter(slug="k0").update(published=True)
    clock.advance(minutes=11)
    assert crawl(client).paths == {"/moved/", "/k0/"}


def test_composite_keys_are_read_across_batches(client, provide):
    model = models.CompositePage
    model.objects.bulk_create(model(book=f"b{n % 3}", number=n, slug=f"k{n}") for n in range(1200))
    provide(ModelProvider, name="keyed", model=model)
    assert len(crawl(client).urls) == 1200


@pytest.mark.parametrize("listed", [Post, Review, FeaturedPost])
@pytest.mark.parametrize("saved", [Post, Review, FeaturedPost])
def test_a_change_through_a_parent_child_or_proxy_is_seen(client, provide, listed, saved):
    provide(Posts, model=listed)
    for slug in "abc":
        Review.objects.create(slug=slug)
    (file,) = crawl(client).files
    edit(saved.objects.get(slug="a"), published=False)
    saved.objects.get(slug="b").delete()
    assert fetch(client, file) == blog("c")


def test_saving_a_parent_that_has_no_child_lists_nothing(client, provide):
    provide(Posts, model=Review)
    Review.objects.create(slug="review")
    crawl(client)
    post("plain")
    assert crawl(client).paths == blog("review")


def test_a_provider_added_later_joins_the_map(client, provide):
    provide(Pages, pages=["/about/"])
    post("a")
    before = crawl(client)
    provide(Posts)
    after = crawl(client)
    assert after.paths == {"/about/", *blog("a")}
    assert after.file_of("/about/") == before.file_of("/about/")


@pytest.mark.parametrize("order", [("alpha", "beta"), ("beta", "alpha")])
def test_the_first_provider_by_name_owns_a_shared_url(client, provide, order):
    for name in order:
        provide(Pages, name=name, pages=["/x/"], priority={"alpha": 0.1, "beta": 0.9}[name])
        crawl(client)
    assert float(crawl(client)["/x/"].priority) == 0.1


def test_a_shared_url_passes_to_the_other_provider_and_back(client, provide):
    provide(Posts, name="alpha", priority=0.1)
    provide(Pages, name="beta", pages=["/blog/a/"], priority=0.9)
    a = post("a")
    assert float(crawl(client)["/blog/a/"].priority) == 0.1
    edit(a, published=False)
    assert float(crawl(client)["/blog/a/"].priority) == 0.9
    edit(a, published=True)
    assert float(crawl(client)["/blog/a/"].priority) == 0.1


def test_a_shared_url_outlives_its_owners_unregistration(client, provide):
    alpha = provide(Pages, name="alpha", pages=["/x/"])
    provide(Pages, name="beta", pages=["/x/"])
    crawl(client)
    provide.remove(alpha)
    assert crawl(client).paths == {"/x/"}


def test_two_rows_with_one_url_list_it_until_both_are_gone(client, provide):
    provide(Posts)
    first, second = post("same"), post("same")
    assert crawl(client).paths == blog("same")
    first.delete()
    assert crawl(client).paths == blog("same")
    second.delete()
    assert crawl(client).paths == set()


def test_a_url_given_twice_is_listed_once(client, provide):
    provide(Pages, pages=["/é/", "/%C3%A9/", f"{SITE}/é/", "/b/", "/b/"])
    assert crawl(client).paths == {"/%C3%A9/", "/b/"}
    assert sync() == (0, 0, 0)


def test_two_rows_can_swap_urls(client, provide):
    provide(Posts)
    a, b = post("a"), post("b")
    crawl(client)
    edit(a, slug="b")
    edit(b, slug="a")
    assert crawl(client).paths == blog("a", "b")
    a.delete()
    assert crawl(client).paths == blog("a")
