"""Checks of EXPORT_STORAGE, and of the ready-made SITES function."""

from typing import Any

from django.apps import apps
from django.core.checks import CheckMessage
from django.core.files.storage import storages

from django_xmlsitemap.checks.messages import message, static_sites
from django_xmlsitemap.checks.settings import is_usable
from django_xmlsitemap.conf import given, settings
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.features.export import layout


def check_export(**kwargs: Any) -> list[CheckMessage]:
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


def check_django_sites(**kwargs: Any) -> list[CheckMessage]:
    """Report the function for django.contrib.sites in a project without that app."""
    used = isinstance(given(), dict) and str(settings.SITES).startswith(
        "django_xmlsitemap.contrib.sites."
    )
    if not used or apps.is_installed("django.contrib.sites"):
        return []
    text = "SITES reads django.contrib.sites, which is not installed."
    return [message("E012", text, 'Add "django.contrib.sites" to INSTALLED_APPS, and migrate.')]
