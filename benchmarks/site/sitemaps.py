from django.conf import settings

from benchmarks.site.models import Article
from django_xmlsitemap import ModelProvider, register


@register
class Articles(ModelProvider):
    name = "articles"
    model = Article
    lastmod_field = "updated_at"
    location_pattern = "/articles/{slug}/" if settings.TOOL == "pattern" else None

    def get_queryset(self):
        return Article.objects.filter(published=True)
