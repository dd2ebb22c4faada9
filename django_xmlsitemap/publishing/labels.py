"""Addresses and names as people read them."""

from contextlib import suppress
from urllib.parse import quote, urlsplit

import idna
from django.utils.encoding import uri_to_iri

from django_xmlsitemap.sites import Site


def readable(path: str) -> str:
    """Decode a path, but for characters that cannot be seen or that XML forbids."""
    text = uri_to_iri(path)
    return text if text.isprintable() else "".join(c if c.isprintable() else quote(c) for c in text)


def site_name(site: Site) -> str:
    """Return a site's address without its scheme, in its own alphabet."""
    parts = urlsplit(site.url)
    host, colon, port = parts.netloc.partition(":")
    with suppress(UnicodeError):
        host = idna.decode(host)
    return f"{host}{colon}{port}{readable(parts.path)}".rstrip("/")
