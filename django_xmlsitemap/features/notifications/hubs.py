"""The WebSub hubs that a site advertises, by its notifiers' options."""

from collections.abc import Mapping
from typing import Any

from django.utils.module_loading import import_string

from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.sites import Site

_ROUTE = "sitemap.hub"


def addresses(site: Site, place: str) -> list[str]:
    """Return the addresses of the hubs that a site names in its headers, files or feeds."""
    found = (
        address(site, options)
        for options in settings.NOTIFIERS.values()
        if options.get("EMBED") or place != "files"
    )
    # The built-in hub does not take feeds as topics.
    left_out = ("", site.sitemap_url + _ROUTE) if place == "feeds" else ("",)
    return [url for url in dict.fromkeys(found) if url not in left_out]


def address(site: Site, options: Mapping[str, Any]) -> str:
    """Return the address of the hub that a notifier's options give, which may be empty."""
    if options.get("HUB"):
        return absolute(options["HUB"])
    return site.sitemap_url + _ROUTE if _is_built_in(options) else ""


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
