"""Code that the manual shows."""

from django.contrib.sitemaps import Sitemap
from django.utils.translation import get_language
from oscar.core.loading import get_model

from django_xmlsitemap import ModelProvider
from django_xmlsitemap.contrib.sitemaps import register_sitemaps
from tests.stacks.library.models import Article, Book, Event


class Books(ModelProvider):
    name = "books"
    model = Book
    related = ["section"]


class Articles(ModelProvider):
    name = "articles"
    model = Article
    languages = ["en", "de"]
    content_fields = ["translations__title"]

    def get_queryset(self):
        return Article.objects.translated(get_language())


class Events(ModelProvider):
    name = "events"
    model = Event
    languages = ["en", "de"]

    def get_queryset(self):
        return Event.objects.filter(slug__gt="")  # The active language's column.


def register_oscar():
    class Products(Sitemap):
        i18n = True

        def items(self):
            return get_model("catalogue", "Product").objects.browsable()

    class Categories(Sitemap):
        i18n = True

        def items(self):
            return get_model("catalogue", "Category").objects.browsable()

    prices = ["stockrecords__price", "children__stockrecords__price"]
    register_sitemaps(
        {"products": Products, "categories": Categories},
        options={
            "products": {"content_fields": ["title", "description", *prices]},
            "categories": {"content_fields": ["name", "description", "long_description"]},
        },
    )
