from django.conf import settings

from benchmarks.site.models import Article
from django_xmlsitemap import ModelProvider, Url, register


class Articles(ModelProvider):
    name = "articles"
    model = Article
    lastmod_field = "updated_at"

    def get_queryset(self):
        return Article.objects.filter(published=True)


class ByPattern(Articles):
    location_pattern = "/articles/{slug}/"


class ReadAgain(Articles):
    """The same pages, from code that no digest can vouch for."""

    def urls_for(self, obj):
        yield Url(obj.get_absolute_url(), lastmod=obj.updated_at)


if provider := {"ours": Articles, "pattern": ByPattern, "read_again": ReadAgain}.get(settings.TOOL):
    register(provider)
