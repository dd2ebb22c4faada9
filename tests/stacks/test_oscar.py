import pytest
from django.core.cache import cache
from django.utils import translation
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Category, Product, ProductClass

from tests.helpers import command, crawl, edit
from tests.stacks.recipes import register_oscar


def live():
    """Oscar's own addresses once its cache has expired. Asking for them fills it again."""
    cache.clear()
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
    assert crawl(client).paths == live() != before
    assert "[" not in command("sync")
