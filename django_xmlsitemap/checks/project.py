"""Checks of the project around the app: its routes, its providers and its database."""

from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings as django_settings
from django.core.checks import CheckMessage
from django.urls import NoReverseMatch, Resolver404, resolve, reverse

from django_xmlsitemap.checks.messages import message, static_sites
from django_xmlsitemap.conf import given
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.providers import registry

_INCLUDE = 'path("", include("django_xmlsitemap.urls"))'


def check_routes(**kwargs: Any) -> list[CheckMessage]:
    """Report a sitemap that is not routed, or is routed where it cannot cover its site."""
    if not getattr(django_settings, "ROOT_URLCONF", None):
        return []
    sites = static_sites()
    # A site with a SITEMAP_URL may be served by a static host.
    here = [site for site in sites or () if site.sitemap_url == site.url]
    if sites and not here:
        return []
    found = []
    prefix = (django_settings.FORCE_SCRIPT_NAME or "").rstrip("/")
    for site in here:
        path = unquote(urlsplit(site.index_url).path).removeprefix(prefix)
        try:
            match = resolve(path)
        except Resolver404:
            match = None
        if not match or "xmlsitemap" not in match.app_names:
            cause = f"goes to {match._func_path}" if match else "is not routed"
            found.append(
                message(
                    "W003",
                    f"{site.index_url} {cause}. A sitemap covers only its own directory and below.",
                    f"Put {_INCLUDE} in the root URLconf: before any pattern that matches "
                    "sitemap.xml, and outside i18n_patterns.",
                )
            )
    if found or not sites:
        try:
            reverse("xmlsitemap:index")
        except NoReverseMatch:
            text = "The sitemap's URLs are not included."
            return [message("W002", text, f"Add {_INCLUDE} to the root URLconf.")]
    return found


def check_any_provider(**kwargs: Any) -> list[CheckMessage]:
    """Report a project with no provider, as when its sitemaps.py is misnamed or in no app."""
    if not isinstance(given(), dict) or not registry.is_empty():
        return []
    return [message("W005", registry.NO_PROVIDER, registry.NO_PROVIDER_HINT)]


def check_sqlite(**kwargs: Any) -> list[CheckMessage]:
    """Ask for IMMEDIATE transactions, without which a save fails at once instead of waiting."""
    database = connection()
    mode = str(database.settings_dict.get("OPTIONS", {}).get("transaction_mode")).upper()
    if database.vendor != "sqlite" or mode in ("IMMEDIATE", "EXCLUSIVE"):
        return []
    return [
        message(
            "W004",
            "On SQLite, a save can fail with 'database is locked' while the sitemap is updated.",
            f'Add "OPTIONS": {{"transaction_mode": "IMMEDIATE"}} to DATABASES["{database.alias}"].',
        )
    ]
