import pytest
from django.core.cache import cache
from django.utils import translation
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Category, Product, ProductClass
from oscar.apps.partner.models import Partner, StockRecord

from tests.helpers import command, crawl, edit
from tests.stacks.recipes import register_oscar


def live():
    """Oscar's own addresses, which its views redirect to. Asking for them fills its cache."""
    paths = set()
    for language in ("en", "de"):
        with translation.override(language):
            rows = [*Category.objects.browsable(), *Product.objects.browsable()]
            paths |= {row.get_absolute_url() for row in rows}
    return paths


def category(slug):
    return Category.objects.get(slug=slug)


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit(category("books"), slug="reading"),
        lambda: edit(category("fiction"), slug="novels"),
        lambda: edit(category("books"), is_public=False),
        lambda: Category.objects.move(category("fiction"), category("clothing"), "last-child"),
        lambda: category("fiction").delete(),
        lambda: edit(Product.objects.get(), slug="renamed"),
    ],
    ids=["top slug", "inner slug", "hidden", "moved", "deleted", "product"],
)
def test_the_map_follows_the_catalogue_though_oscar_caches_addresses(client, change):
    for trail in ("Books > Fiction > Crime > Nordic", "Books > Science", "Clothing"):
        create_from_breadcrumbs(trail)
    Product.objects.create(title="Atlas", product_class=ProductClass.objects.create(name="Book"))
    register_oscar()
    before = live()
    assert crawl(client).paths == before
    change()
    listed = crawl(client).paths
    assert listed == live() != before
    cache.clear()
    assert listed == live()
    assert "[" not in command("sync")


def test_oscar_redirects_to_the_listed_address_and_not_from_it(client):
    create_from_breadcrumbs("Books > Fiction > Crime")
    register_oscar()
    crawl(client)
    before = live()
    edit(category("books"), slug="reading")
    listed = crawl(client).paths
    assert {client.get(path)["Location"] for path in before} == listed


def test_a_products_date_follows_its_price_and_not_its_saves(client, clock):
    def dates():
        return {url.modified for url in crawl(client).urls if "atlas" in url.path}

    kind, partner = ProductClass.objects.create(name="Book"), Partner.objects.create(name="P")
    atlas = Product.objects.create(title="Atlas", product_class=kind, structure=Product.PARENT)
    variant = Product.objects.create(parent=atlas, structure=Product.CHILD)
    own, variants = (
        StockRecord.objects.create(product=row, partner=partner, partner_sku=row.pk, price=5)
        for row in (atlas, variant)
    )
    register_oscar()
    for row, change in [(own, {"price": 6}), (variants, {"price": 7}), (atlas, {"title": "Maps"})]:
        before = dates()
        clock.advance(days=1)
        atlas.save()
        edit(own, num_in_stock=3)
        assert dates() == before
        edit(row, **change)
        assert {date.date() for date in dates()} == {clock.ago().date()}
