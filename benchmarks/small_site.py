"""Times the index of a site of eight providers, each of 250 pages."""

import statistics
from functools import partial
from io import StringIO

from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.crawler import INDEX, fetch
from benchmarks.site.models import Article, Category, Product
from benchmarks.site.sitemaps import Articles, ByPattern, ReadAgain
from benchmarks.timing import Figures, timed, visits
from django_xmlsitemap import ModelProvider, Provider, Url, register

_PAGES = 250


class _Products(ModelProvider):
    name = "products"
    model = Product
    lastmod_field = "updated_at"
    related = ["category"]


class _Plain(Provider):
    name = "plain"

    def urls(self):
        for article in Article.objects.filter(pk__lte=_PAGES):
            yield Url(article.get_absolute_url(), lastmod=article.updated_at)


def _share(number: int, base: type[Articles]) -> type[Articles]:
    class Share(base):
        name = f"articles-{number}"

        def get_queryset(self):
            keys = (number * _PAGES + 1, (number + 1) * _PAGES)
            return super().get_queryset().filter(pk__range=keys)

    return Share


def _build() -> None:
    categories = Category.objects.bulk_create(Category(slug=f"kind-{n}") for n in range(10))
    Product.objects.bulk_create(
        Product(slug=f"product-{n}", body="x" * 1024, category=categories[n % 10])
        for n in range(_PAGES)
    )
    register(_Products)
    register(_Plain)
    for number, base in enumerate([*[Articles] * 4, ByPattern, ReadAgain], start=1):
        register(_share(number, base))
    call_command("xmlsitemap_sync", stdout=StringIO())
    urls = {url for file in fetch(INDEX).locations for url in fetch(file).locations}
    if len(urls) != 8 * _PAGES:
        raise RuntimeError(f"Found {len(urls)} URLs, not {8 * _PAGES}.")


def index() -> Figures:
    """The medians of 9 visits."""
    _build()
    times, counts = [], []
    for _ in visits(9):
        with CaptureQueriesContext(connection) as queries:
            times.append(timed(partial(fetch, INDEX)))
        counts.append(len(queries))
    return {"seconds": statistics.median(times), "queries": statistics.median(counts)}
