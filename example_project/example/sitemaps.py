from collections.abc import Iterator

from django.urls import reverse

from django_xmlsitemap import Provider, Url, register


@register
class Sections(Provider):
    """Views that belong to no model."""

    name = "sections"
    changefreq = "daily"

    def urls(self) -> Iterator[Url]:
        yield Url(reverse("home"), priority=1.0)
        yield Url(reverse("blog:index"))
        yield Url(reverse("taxonomy:index"))
