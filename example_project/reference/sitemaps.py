from django.db.models import QuerySet

from django_xmlsitemap import ModelProvider, register
from reference.models import Command


@register
class Commands(ModelProvider):
    name = "commands"
    model = Command
    lastmod_field = "updated"
    content_fields = ["revision"]
    terms = ["platform"]

    def get_queryset(self) -> QuerySet[Command]:
        return Command.objects.select_related("platform")
