from django.db.models import QuerySet

from django_xmlsitemap import ModelProvider, register
from pages.models import Page


@register
class Pages(ModelProvider):
    name = "pages"
    model = Page
    title_field = "title"
    lastmod_field = "updated_at"
    content_fields = ["title", "summary", "body"]

    def get_queryset(self) -> QuerySet[Page]:
        return Page.objects.public()
