"""The listings of django-taggit's tags."""

from typing import Any

from django.urls import reverse

from django_xmlsitemap.contrib.taxonomy import TermProvider

__all__ = ["TagProvider"]


class TagProvider(TermProvider):
    """Lists each page of each tag that public rows of `item_model` carry."""

    term_field = "tags"
    url_name = ""

    def location(self, obj: Any) -> str:
        """Reverse `url_name` with the tag's slug. Taggit's own tags have no address."""
        return reverse(self.url_name, args=[obj.slug]) if self.url_name else super().location(obj)
