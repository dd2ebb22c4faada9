"""Addresses and names as people read them."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

import idna
from django.utils.encoding import uri_to_iri
from django.utils.text import capfirst

from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import Site


def readable(path: str) -> str:
    """Decode a path, but for characters that cannot be seen or that XML forbids."""
    text = uri_to_iri(path)
    return text if text.isprintable() else "".join(c if c.isprintable() else quote(c) for c in text)


def provider_name(name: str) -> Any:
    """Return what people call a provider's pages. It may be lazy, to be translated when shown."""
    provider = registry.get(name)
    return provider.verbose_name if provider else capfirst(re.sub(r"[-_]", " ", name))


def site_name(site: Site) -> str:
    """Return a site's address without its scheme, in its own alphabet."""
    parts = urlsplit(site.url)
    host, colon, port = parts.netloc.partition(":")
    with suppress(UnicodeError):
        host = idna.decode(host)
    return f"{host}{colon}{port}{readable(parts.path)}".rstrip("/")
