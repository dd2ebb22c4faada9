"""A SITES function that reads Wagtail's sites."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from django_xmlsitemap.contrib.sites import from_rows

__all__ = ["from_database"]


def from_database(*, sitemap_url: str = "") -> tuple[dict[str, str], ...]:
    """Return a site for each of Wagtail's, named by its id. The default site comes first.

    `sitemap_url` is a pattern for SITEMAP_URL, with `{id}` or `{domain}` in it.
    """
    from wagtail.models import Site  # Settings may import this module.

    return from_rows(Site, _addresses, "", sitemap_url)


def _addresses(rows: QuerySet[Any]) -> Iterator[tuple[int, str]]:
    return ((row.pk, row.root_url) for row in rows.order_by("-is_default_site", "pk"))
