from collections.abc import Iterator

from django.db.models import QuerySet
from django.urls import reverse

from django_xmlsitemap import ModelProvider, Provider, Url, register
from reference.models import Command


@register
class Commands(ModelProvider):
    name = "commands"
    model = Command
    title_field = "name"
    lastmod_field = "updated"
    content_fields = ["revision"]
    terms = ["platform"]

    def get_queryset(self) -> QuerySet[Command]:
        return Command.objects.select_related("platform").with_languages()

    def urls_for(self, obj: Command) -> Iterator[Url]:
        location = obj.get_absolute_url()
        rest = location.removeprefix(f"/{obj.language}/")
        alternates = {code: f"/{code}/{rest}" for code in obj.languages.split(",")}
        if "en" in alternates:
            alternates["x-default"] = alternates["en"]
        yield Url(location, alternates=alternates)


@register
class Reference(Provider):
    """The list of platforms, once there is something to list."""

    name = "reference"
    watch = [Command]

    def urls(self) -> Iterator[Url]:
        if Command.objects.exists():
            yield Url(reverse("reference:index"), title="Command reference")
