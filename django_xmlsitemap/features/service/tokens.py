"""Bearer tokens from XMLSITEMAP["API_TOKENS"], and the sites that each may work on."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from http import HTTPStatus
from typing import Any, TypeGuard

from django.utils.crypto import constant_time_compare

from django_xmlsitemap.conf import settings
from django_xmlsitemap.features.service.errors import RefusalError
from django_xmlsitemap.features.service.pages import ParsedUrl
from django_xmlsitemap.sets.store import Member
from django_xmlsitemap.sites import Site, Sites, configured_sites, get_sites

ALL_SITES = "__all__"
_SENDABLE = re.compile("[!-~]+")


class Grant:
    """What one token may do."""

    def __init__(self, named: object, among: Callable[[], Sites] = get_sites) -> None:
        self._named, self._among = named, among

    @cached_property
    def _all(self) -> Sites:
        return self._among()

    @cached_property
    def sites(self) -> dict[str, Site]:
        """The token's sites, by name."""
        named = self._named
        items = named if is_site_list(named) else ()
        granted = self._all if named == ALL_SITES else (find_site(i, self._all) for i in items)
        return {site.name: site for site in granted if site}

    def for_rendering(self) -> "Grant":
        """Return the grant for work that stores nothing. With one site, it needs no database."""
        return Grant(self._named, configured_sites) if len(configured_sites()) == 1 else self

    def site_of(self, parsed: ParsedUrl) -> Site:
        """Return the site that a URL lies in, which must be one of the token's."""
        site = self._all.containing(parsed.url)
        if site is None or site.name not in self.sites:
            mine = ", ".join(own.url for own in self.sites.values()) or "none"
            cause = f"{parsed.url} is not in one of this token's sites: {mine:.500}."
            raise RefusalError(cause, parsed.place, HTTPStatus.FORBIDDEN)
        return site

    def member(self, parsed: ParsedUrl) -> Member:
        """Return a URL as a set stores it."""
        site = self.site_of(parsed)
        return Member(site.name, parsed.url.removeprefix(site.origin), *parsed.values)


def authenticate(authorization: str) -> Grant:
    """Return the grant of the token in an Authorization header."""
    scheme, _, offered = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        cause = "Send the header 'Authorization: Bearer <token>'."
        raise RefusalError(cause, status=HTTPStatus.UNAUTHORIZED)
    for options in _configured():
        token = options.get("TOKEN")
        if is_token(token) and constant_time_compare(token, offered.strip()):
            return Grant(options.get("SITES"))
    cause = "The token is not in XMLSITEMAP['API_TOKENS']."
    raise RefusalError(cause, status=HTTPStatus.UNAUTHORIZED)


def is_token(value: object) -> TypeGuard[str]:
    """Say whether a value can be sent in a header. An unset variable's empty text cannot."""
    return isinstance(value, str) and bool(_SENDABLE.fullmatch(value))


def is_site_list(value: object) -> TypeGuard[list[str] | tuple[str, ...]]:
    """Say whether a value is a list of texts."""
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def find_site(item: str, sites: Sites) -> Site | None:
    """Return the site that has this name or this base URL."""
    return sites.get(item) or next((site for site in sites if site.is_called(item)), None)


def _configured() -> list[Mapping[str, Any]]:
    """A web server runs no system checks, so a malformed setting must let nobody in."""
    table: object = settings.API_TOKENS
    entries = table.values() if isinstance(table, Mapping) else ()
    return [options for options in entries if isinstance(options, Mapping)]
