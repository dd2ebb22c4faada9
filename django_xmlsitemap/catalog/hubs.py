"""The WebSub hubs that a site advertises, and the room that their links take in a file."""

from collections.abc import Mapping
from typing import Any

from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.protocol import locations, xml
from django_xmlsitemap.sites import Site

BUILT_IN = "django_xmlsitemap.notifiers.Hub"
ROUTE = "sitemap.hub"
_LONGEST_NAME = f"{file_stem('p' * 100, 10**17)}.xml"


def addresses(site: Site, *, embedded: bool = False) -> list[str]:
    """Return the addresses of a site's hubs, or of those that have EMBED."""
    found = (
        _address(site, options)
        for options in settings.NOTIFIERS.values()
        if options.get("EMBED") or not embedded
    )
    return list(dict.fromkeys(filter(None, found)))


def _address(site: Site, options: Mapping[str, Any]) -> str:
    if "HUB" not in options:
        return site.sitemap_url + ROUTE if options.get("BACKEND") == BUILT_IN else ""
    try:
        return locations.resolve(options["HUB"], site.url)
    except InvalidValueError:
        # A system check reports it. The sitemap is still served.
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
