"""The `Sitemap:` lines of a host's robots.txt."""

import logging
import re
from functools import lru_cache
from urllib.parse import urlsplit

from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.http.request import split_domain_port

from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.sites import Site, Sites, configured_sites

logger = logging.getLogger("django_xmlsitemap")
ALLOW_ALL = "User-agent: *\nDisallow:\n"
DISALLOW_ALL = "User-agent: *\nDisallow: /\n"
_NAMED = re.compile(r"^[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)", re.IGNORECASE | re.MULTILINE)


def sites_for(request: HttpRequest | None) -> list[Site]:
    """Return the sites whose pages are on a request's host.

    A failure gives none, since crawlers leave a whole host alone while its robots.txt is an error.
    """
    try:
        sites = configured_sites()
    except (ConfigurationError, DatabaseError):
        logger.exception("robots.txt is served without its Sitemap lines.")
        return []
    if len(sites) <= 1:
        return list(sites)
    if request is None:
        raise ConfigurationError(
            "With several sites, robots.txt depends on the host. Render it with the request."
        )
    name, port = split_domain_port(request.get_host())
    hosts = _by_host(sites)
    return hosts.get(f"{name}:{port}") or hosts.get(name, [])


@lru_cache(maxsize=1)
def _by_host(sites: Sites) -> dict[str, list[Site]]:
    hosts: dict[str, list[Site]] = {}
    for site in sites:
        hosts.setdefault(urlsplit(site.url).netloc, []).append(site)
    return hosts


def lines(sites: list[Site]) -> str:
    """Return a line for each site's index."""
    return "\n".join(f"Sitemap: {site.index_url}" for site in sites)


def extend(rules: str, sites: list[Site]) -> str:
    """Return a project's rules, followed by the lines that they lack."""
    rules = rules.lstrip("\ufeff").strip()
    named = set(_NAMED.findall(rules))
    missing = lines([site for site in sites if site.index_url not in named])
    return "\n\n".join(filter(None, [rules, missing])) + "\n"
