from collections.abc import Iterator

from django.urls import reverse

from django_xmlsitemap import Provider, Url, register
from reference.models import Command


@register
class Sections(Provider):
    """Views that belong to no model."""

    name = "sections"
    changefreq = "daily"
    # A view outside i18n_patterns has one URL, and is listed once.
    languages = ["en", "de"]
    watch = [Command]

    def urls(self) -> Iterator[Url]:
        yield Url(reverse("home"), priority=1.0)
        yield Url(reverse("blog:index"))
        yield Url(reverse("taxonomy:index"))
        yield Url(reverse("recipes:index"))
        if Command.objects.exists():
            yield Url(reverse("reference:index"))
