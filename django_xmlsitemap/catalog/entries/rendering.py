"""From entries' columns to a file's XML, and from XML to what a document stores.

A request renders a file that is out of date. A first build renders the files that it fills.
"""

import gzip
from collections.abc import Container, Iterable, Sequence
from datetime import datetime, timedelta
from hashlib import sha1
from typing import Any

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.catalog.readers import extensions
from django_xmlsitemap.conf import settings
from django_xmlsitemap.models import Document
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.sites import Site

COLUMNS = ("path", "lastmod", "changefreq", "priority", "extensions")
Columns = Sequence[Any]
_SECOND = timedelta(seconds=1)


def urlset(
    site: Site,
    name: str,
    rows: Iterable[Columns],
    listed: Container[int] = (),
    *,
    news: bool = False,
) -> bytes:
    """Return the XML of the file of this name. `listed` has the hashes of the listed alternates."""
    links = hubs.embedded_links(site, name)
    body = xml.urlset([links, *elements(site, rows, listed, news=news)])
    return xml.styled(body, settings.MAX_BYTES)


def elements(
    site: Site, rows: Iterable[Columns], listed: Container[int], *, news: bool = False
) -> list[str]:
    """Return a `url` element for each row of COLUMNS."""
    origin, with_changefreq, with_priority = site.origin, settings.CHANGEFREQ, settings.PRIORITY
    return [
        xml.url_element(
            origin + path,
            lastmod,
            changefreq if with_changefreq else "",
            priority if with_priority else None,
            stored and extensions.render(stored, origin + path, listed, news=news),
        )
        for path, lastmod, changefreq, priority, stored in rows
    ]


def pack(body: bytes) -> bytes:
    """Gzip a body, to the same bytes at any time."""
    return gzip.compress(body, compresslevel=6, mtime=0)


def stored_as(document: Document, body: bytes | None) -> dict[str, Any]:
    """Return the columns that make this a document's body. Its date stays if the bytes do."""
    etag = sha1(body, usedforsecurity=False).hexdigest() if body else ""
    return {
        "etag": etag,
        "body": pack(body) if body else b"",
        "modified_at": (
            document.modified_at if etag == document.etag else _next_second(document.modified_at)
        ),
    }


def _next_second(previous: datetime | None) -> datetime:
    """Return a Last-Modified that no other body was sent with. One in the future is not sent."""
    second = now().replace(microsecond=0)
    if previous is None or previous < second:
        return second
    return previous + _SECOND if previous == second else previous
