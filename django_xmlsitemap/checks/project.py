"""Checks of the project around the app: its routes, its providers and its database."""

from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings as django_settings
from django.core.checks import CheckMessage
from django.http import HttpResponse
from django.urls import NoReverseMatch, Resolver404, resolve, reverse

from django_xmlsitemap.catalog.installed import has_middleware
from django_xmlsitemap.checks.messages import message, static_sites
from django_xmlsitemap.conf import given
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import Site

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
    if not any(map(_includes_ours, {_urlconf(site) for site in here} or _all_urlconfs())):
        hint = f"Add {_INCLUDE} to {_where()}."
        return [message("W002", "The sitemap's URLs are not included.", hint)]
    found = []
    prefix = (django_settings.FORCE_SCRIPT_NAME or "").rstrip("/")
    for site in here:
        path = unquote(urlsplit(site.index_url).path).removeprefix(prefix)
        try:
            match = resolve(path, _urlconf(site))
        except Resolver404:
            match = None
        if not match or "xmlsitemap" not in match.app_names:
            cause = f"goes to {match.view_name}" if match else "is not routed"
            found.append(
                message(
                    "W003",
                    f"{site.index_url} {cause}. A sitemap covers only its own directory and below.",
                    f"Put {_INCLUDE} in {_where()}: before any pattern that matches "
                    "sitemap.xml, and outside i18n_patterns.",
                )
            )
    return found


def _has_hosts() -> bool:
    """Say whether django-hosts chooses each request's URLconf."""
    return hasattr(django_settings, "ROOT_HOSTCONF") and has_middleware("new_hosts_middleware")


def _where() -> str:
    return "the URLconf of each site's host" if _has_hosts() else "the root URLconf"


def _urlconf(site: Site) -> Any:
    """Return the URLconf that answers a site's requests."""
    if not _has_hosts():
        return django_settings.ROOT_URLCONF
    from django_hosts.middleware import HostsRequestMiddleware

    host, _ = HostsRequestMiddleware(HttpResponse).get_host(urlsplit(site.url).netloc)
    return host.urlconf


def _all_urlconfs() -> list[Any]:
    if not _has_hosts():
        return [django_settings.ROOT_URLCONF]
    from django_hosts.resolvers import get_host_patterns

    return [host.urlconf for host in get_host_patterns()]


def _includes_ours(urlconf: Any) -> bool:
    try:
        reverse("xmlsitemap:index", urlconf)
    except NoReverseMatch:
        return False
    return True


def check_any_provider(**kwargs: Any) -> list[CheckMessage]:
    """Report a project with no provider, as when its sitemaps.py is misnamed or in no app."""
    if not isinstance(given(), dict) or not registry.is_empty():
        return []
    return [message("W005", registry.NO_PROVIDER, registry.NO_PROVIDER_HINT)]


def check_sqlite(**kwargs: Any) -> list[CheckMessage]:
    """Report a project that has chosen the one mode in which a save does not wait for a batch."""
    database = connection()
    mode = database.settings_dict.get("OPTIONS", {}).get("transaction_mode", "IMMEDIATE")
    if database.vendor != "sqlite" or str(mode).upper() in ("IMMEDIATE", "EXCLUSIVE"):
        return []
    return [
        message(
            "W004",
            "On SQLite, a save can fail with 'database is locked' while the sitemap is updated.",
            f'Remove "transaction_mode" from DATABASES["{database.alias}"], or make it IMMEDIATE.',
        )
    ]
