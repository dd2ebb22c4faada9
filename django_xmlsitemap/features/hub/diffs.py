"""Writes the urlsets that subscribers get."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from django_xmlsitemap.catalog.entries import rendering
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.publishing import renderer
from django_xmlsitemap.sites import Site


@dataclass(frozen=True)
class Diff:
    """A urlset, and the hashes of its URLs."""

    body: bytes
    hashes: list[int]


def listed(site: Site, hashes: Collection[int]) -> QuerySet[Entry]:
    """Return those of these URLs that are in the site's map now."""
    return Entry.objects.filter(
        bulk.among("url_hash", hashes),
        state=State.LISTED,
        section__site__name=site.name,
        section__active=True,
    )


def diffs(site: Site, hashes: Collection[int]) -> Iterator[Diff]:
    """Yield the URLs that are still listed, in urlsets within MAX_URLS and MAX_BYTES."""
    room = settings.MAX_BYTES - xml.FILE_OVERHEAD
    part: list[int] = []
    used = 0
    for url_hash, size in listed(site, hashes).order_by("pk").values_list("url_hash", "size"):
        needed = size + len(site.origin)
        if part and (used + needed > room or len(part) == settings.MAX_URLS):
            yield from _write(site, part)
            part, used = [], 0
        part.append(url_hash)
        used += needed
    yield from _write(site, part)


def _write(site: Site, hashes: list[int]) -> Iterator[Diff]:
    entries = listed(site, hashes)
    rows = list(entries.order_by("pk").values_list("url_hash", "file__is_news", *rendering.COLUMNS))
    if rows:
        targets = renderer.listed_targets(entries)
        elements = (rendering.elements(site, [row[2:]], targets, news=row[1])[0] for row in rows)
        yield Diff(xml.urlset(elements), [row[0] for row in rows])
