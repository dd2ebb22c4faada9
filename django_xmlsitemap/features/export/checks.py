"""Checks of EXPORT_STORAGE."""

from django.core.checks import CheckMessage
from django.core.files.storage import storages

from django_xmlsitemap.checks.messages import message, static_sites
from django_xmlsitemap.checks.settings import is_usable
from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.features.export import layout


def check_export() -> list[CheckMessage]:
    """Report a storage that cannot be made, or in which two sites would collide."""
    if not (is_usable("EXPORT_STORAGE") and (alias := settings.EXPORT_STORAGE)):
        return []
    try:
        storages[alias]
    except Exception as error:  # noqa: BLE001 - each storage has errors of its own.
        hint = f"Correct STORAGES[{alias!r}], and install the package of its BACKEND."
        return [message("E010", f"EXPORT_STORAGE cannot be used: {error}", hint)]
    try:
        if sites := static_sites():
            layout.directories(sites)
    except ConfigurationError as error:
        return [message("E011", str(error), "Give one of them a SITEMAP_URL with another path.")]
    return []
