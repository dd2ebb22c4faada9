from functools import cache

from django.conf import settings
from django.db.models import Max

from benchmarks.site.models import Article
from django_xmlsitemap import ModelProvider, register


class Articles(ModelProvider):
    name = "articles"
    model = Article
    lastmod_field = "updated_at"
    location_pattern = "/articles/{slug}/" if settings.TOOL == "pattern" else None

    def get_queryset(self):
        return Article.objects.filter(published=True)


@cache
def middle():
    return Article.objects.aggregate(last=Max("pk"))["last"] // 2


class FirstHalf(Articles):
    name = "articles"

    def get_queryset(self):
        return super().get_queryset().filter(pk__lte=middle())


class SecondHalf(Articles):
    name = "later-articles"

    def get_queryset(self):
        return super().get_queryset().filter(pk__gt=middle())


PROVIDERS = [FirstHalf, SecondHalf] if settings.TOOL == "halves" else [Articles]
for provider in PROVIDERS:
    register(provider)
