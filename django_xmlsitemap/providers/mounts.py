"""The script prefix under which `reverse()` gives a site's addresses.

A server may mount a project at /app/ by itself, with SCRIPT_NAME. Only requests learn of that, so
elsewhere `reverse()` gives /about/ for /app/about/. But a site at /app/ may also be a part of a
project at the root. The URLconf tells the two apart: if no route could match a path below /app/,
the project can serve that site only by being mounted there.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from django.conf import settings
from django.urls import URLResolver, get_resolver, is_valid_path
from django.utils.translation import get_language_from_path

from django_xmlsitemap.providers.base import Provider, overrides
from django_xmlsitemap.sites import get_sites

_FIXED_START = re.compile(r"[\w/-]*")


def script_prefix(provider: Provider) -> str:
    """Return FORCE_SCRIPT_NAME, or else the site's directory if the project must be mounted."""
    if settings.FORCE_SCRIPT_NAME is not None:
        return settings.FORCE_SCRIPT_NAME or "/"
    site, urlconf = provider.site, getattr(settings, "ROOT_URLCONF", None)
    directory = unquote(site.url.removeprefix(site.origin))
    # Tenants in directories of one host have routes that ROOT_URLCONF does not show.
    if directory == "/" or not urlconf or overrides(type(provider), "site_context"):
        return "/"
    is_alone = all(other.origin != site.origin or other.url == site.url for other in get_sites())
    return directory if is_alone and not _may_route(urlconf, directory) else "/"


@lru_cache
def _may_route(urlconf: str, directory: str) -> bool:
    if is_valid_path(directory, urlconf) or get_language_from_path(directory):
        return True
    for route in _routes(get_resolver(urlconf), "/"):
        fixed = _FIXED_START.findall(route)[0]
        if fixed.startswith(directory) or (fixed != route and directory.startswith(fixed)):
            return True
    return False


def _routes(resolver: URLResolver, start: str) -> Iterator[str]:
    for route in resolver.url_patterns:
        text = start + str(route.pattern).strip("^$")
        if not isinstance(route, URLResolver):
            yield text
        elif route.app_name != "xmlsitemap":
            yield from _routes(route, text)
