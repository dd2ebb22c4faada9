"""Addresses as people read them."""

import re
from contextlib import suppress
from urllib.parse import quote, urlsplit

import idna
from django.utils.encoding import uri_to_iri
from django.utils.text import capfirst

from django_xmlsitemap.sites import Site


def readable(path: str) -> str:
    """Decode a path, but for characters that cannot be seen or that XML forbids."""
    text = uri_to_iri(path)
    return text if text.isprintable() else "".join(c if c.isprintable() else quote(c) for c in text)


def provider_name(name: str) -> str:
    """Return `Blog posts` for `blog_posts`."""
    return str(capfirst(re.sub(r"[-_.]+", " ", name).strip() or name))


def site_name(site: Site) -> str:
    """Return a site's address without its scheme, in its own alphabet."""
    parts = urlsplit(site.url)
    host, colon, port = parts.netloc.partition(":")
    with suppress(UnicodeError):
        host = idna.decode(host)
    return f"{host}{colon}{port}{readable(parts.path)}".rstrip("/")
