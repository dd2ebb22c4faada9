"""The WebSub hubs that a site advertises, and the room that their links take in a file."""

from collections.abc import Mapping
from typing import Any

from django.utils.module_loading import import_string

from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.protocol import locations, xml
from django_xmlsitemap.sites import Site

ROUTE = "sitemap.hub"
_LONGEST_NAME = f"{file_stem('p' * 100, 10**17)}.xml"


def addresses(site: Site, *, embedded: bool = False) -> list[str]:
    """Return the addresses of a site's hubs, or of those that have EMBED."""
    found = (
        address(site, options)
        for options in settings.NOTIFIERS.values()
        if options.get("EMBED") or not embedded
    )
    return list(dict.fromkeys(filter(None, found)))


def address(site: Site, options: Mapping[str, Any]) -> str:
    """Return the address of the hub that a notifier's options give, which may be empty."""
    if options.get("HUB"):
        return absolute(options["HUB"])
    return site.sitemap_url + ROUTE if _is_built_in(options) else ""


def built_in() -> str | None:
    """Return the name of the notifier that switches the built-in hub on, if one does."""
    return next((name for name, given in settings.NOTIFIERS.items() if _is_built_in(given)), None)


def _is_built_in(options: Mapping[str, Any]) -> bool:
    if "ALLOWED_HOSTS" not in options:
        return False
    backend = options.get("BACKEND")
    try:
        found = import_string(backend.strip()) if isinstance(backend, str) else backend
    except ImportError:
        return False
    return hasattr(found, "is_hub")


def absolute(url: object) -> str:
    """Return a full URL in its one spelling. It is empty if unusable, or if it has a user name."""
    if not (isinstance(url, str) and url.strip().lower().startswith(("http://", "https://"))):
        return ""
    try:
        return locations.resolve(url, "")
    except InvalidValueError:
        return ""


def link_header(site: Site, topic: str) -> str:
    """Return the Link header for the document at `topic`, which is empty without a hub."""
    hubs = addresses(site)
    return format_links(hubs, topic) if hubs else ""


def format_links(hubs: list[str], topic: str) -> str:
    """Return a Link header that names these hubs and a topic."""
    return ", ".join([*(f'<{hub}>; rel="hub"' for hub in hubs), f'<{topic}>; rel="self"'])


def embedded_links(site: Site, name: str) -> str:
    """Return the `atom:link` elements of the file of this name, if EMBED asks for them."""
    hubs = addresses(site, embedded=True)
    return xml.hub_links(hubs, site.sitemap_url + name) if hubs else ""


def file_overhead(site: Site) -> int:
    """Return the most bytes of a file that belong to none of its URLs."""
    return xml.FILE_OVERHEAD + len(embedded_links(site, _LONGEST_NAME))
