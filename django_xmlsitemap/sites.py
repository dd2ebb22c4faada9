"""The sites that XMLSITEMAP["SITES"] describes, and which of them a URL or a request is for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha1
from struct import Struct
from typing import Any
from urllib.parse import unquote, urlsplit

from django.apps import apps
from django.core.exceptions import DisallowedHost
from django.core.signals import setting_changed
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils.module_loading import import_string

from django_xmlsitemap import site_names
from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import ConfigurationError, InvalidValueError
from django_xmlsitemap.protocol import locations

MAX_NAME = 255
_FIRST_BYTES = Struct(">q")
_KEYS = {"URL", "NAME", "SITEMAP_URL"}


@dataclass(frozen=True, kw_only=True)
class Site:
    """A site. `url` is its base URL and `sitemap_url` the directory of its files."""

    name: str
    url: str
    sitemap_url: str
    is_first: bool
    # What else a provider's `sites` may call it.
    aliases: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def is_called(self, name: str) -> bool:
        """Say whether a project's code means this site by a name or a base URL."""
        return name == self.name or name in self.aliases

    @cached_property
    def origin(self) -> str:
        """The scheme, host and port, without a final slash."""
        return locations.split(self.url)[0]

    @property
    def index_url(self) -> str:
        """The address to give to search engines."""
        return f"{self.sitemap_url}sitemap.xml"

    def hash(self, path: str) -> int:
        """Return the number under which one of this site's URLs is indexed."""
        return self.hashes([path])[0]

    def hashes(self, paths: Iterable[str]) -> list[int]:
        """Return `hash` of each path."""
        name, number = self.name, _FIRST_BYTES.unpack_from
        return [
            number(sha1(f"{name} {path}".encode(), usedforsecurity=False).digest())[0]
            for path in paths
        ]


class Sites:
    """The configured sites, indexed so that a look-up costs the same for any number."""

    def __init__(self, sites: Iterable[Site]) -> None:
        self._by_name: dict[str, Site] = {}
        self._by_origin: dict[str, list[Site]] = {}
        self._by_address: dict[tuple[str, str], Site] = {}
        taken: set[str] = set()
        for site in sites:
            if site.name in self._by_name:
                raise ConfigurationError(f"Two sites have the name {site.name!r}.")
            self._by_name[site.name] = site
            self._by_origin.setdefault(site.origin, []).append(site)
            for url in dict.fromkeys([site.url, site.sitemap_url]):
                if url in taken:
                    raise ConfigurationError(f"Two sites use the directory {url}.")
                taken.add(url)
                parts = urlsplit(url)
                self._by_address.setdefault((parts.netloc, unquote(parts.path)), site)
        for group in self._by_origin.values():
            group.sort(key=lambda site: -len(site.url))
        self.directories = frozenset(path for _, path in self._by_address)

    def __iter__(self) -> Iterator[Site]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def get(self, name: str) -> Site | None:
        """Return the site of this name."""
        return self._by_name.get(name)

    def containing(self, url: str) -> Site | None:
        """Return the innermost site that a resolved URL lies in."""
        for site in self._by_origin.get(locations.split(url)[0], ()):
            if url.startswith(site.url):
                return site
        return None

    def fills_origin(self, site: Site) -> bool:
        """Say whether every path on a site's host is that site's."""
        return site.url == f"{site.origin}/" and self._by_origin.get(site.origin) == [site]

    def served_at(self, host: str, directory: str) -> Site | None:
        """Return the site whose files lie in this decoded path. A proxy may change the port."""
        host = host.lower()
        name = host if host.endswith("]") else host.rsplit(":", 1)[0]
        return self._by_address.get((host, directory)) or self._by_address.get(
            (name.rstrip("."), directory)
        )

    def of_page(self, request: HttpRequest) -> Site | None:
        """Return a page's innermost site. An only site answers under any name, as on a laptop."""
        if len(self) == 1:
            return next(iter(self))
        with suppress(DisallowedHost):
            for path in sorted(filter(request.path.startswith, self.directories), reverse=True):
                if site := self.served_at(request.get_host(), path):
                    return site
        return None


def _parse(item: object, position: int) -> Site:
    options = item if isinstance(item, Mapping) else {"URL": item}
    if unknown := set(options) - _KEYS:
        raise ConfigurationError(
            f"SITES[{position}] has the unknown key {unknown.pop()!r}; "
            "a site takes URL, NAME and SITEMAP_URL."
        )
    try:
        url = locations.directory(options.get("URL"))
        sitemap_url = locations.directory(options.get("SITEMAP_URL") or url)
    except InvalidValueError as error:
        raise ConfigurationError(f"SITES[{position}]: {error}") from error
    name = options.get("NAME") or (site_names.FIRST if position == 0 else options["URL"])
    if not isinstance(name, str) or len(name) > MAX_NAME:
        raise ConfigurationError(f"SITES[{position}]: NAME must be up to {MAX_NAME} characters.")
    aliases = frozenset({str(options["URL"]), url, url.rstrip("/")})
    return Site(name=name, url=url, sitemap_url=sitemap_url, is_first=not position, aliases=aliases)


class _Parsed:
    """One value of SITES."""

    def __init__(self, source: Sequence[Any]) -> None:
        self.source = source
        self.items = [dict(item) if isinstance(item, Mapping) else item for item in source]
        self.configured = Sites(_parse(item, position) for position, item in enumerate(source))

    @cached_property
    def named(self) -> Sites:
        """The sites, each without a NAME under the one that is stored for it."""
        sites = [*self.configured]
        given = {item["NAME"] for item in self.items if isinstance(item, dict) and item.get("NAME")}
        if not (unnamed := {site.url: site.name for site in sites if site.name not in given}):
            return self.configured
        names = site_names.choose(unnamed, sites[0].url, given, site_names.stored())
        if names == unnamed:
            return self.configured
        if sites[0].name not in names.values():
            # As in a new database, "default" means the first site while no other has that name.
            sites[0] = replace(sites[0], aliases=sites[0].aliases | {sites[0].name})
        return Sites(replace(site, name=names.get(site.url, site.name)) for site in sites)


_last: dict[str, _Parsed] = {}


def get_sites() -> Sites:
    """Return the sites. For those without a NAME, a process asks the database once."""
    return _parsed().named if apps.ready else configured_sites()


def configured_sites() -> Sites:
    """Return the sites as a new database would name them, for code that needs no stored name."""
    return _parsed().configured


def _parsed() -> _Parsed:
    """SITES is parsed again only when the list has changed."""
    items = settings.SITES
    if isinstance(items, str):
        try:
            items = import_string(items)
        except ImportError as error:
            raise ConfigurationError(
                f"SITES is {items!r}: neither a list nor the dotted path of a function."
            ) from error
    if callable(items):
        items = items()
    if not isinstance(items, list | tuple):
        raise ConfigurationError(f"SITES must give a list of base URLs, not {items!r:.100}.")
    last = _last.get("sites")
    # Neither a tuple nor a setting changes in place, so there is nothing to compare.
    if last and items is last.source and (isinstance(items, tuple) or items is settings.SITES):
        return last
    if last and list(items) == last.items:
        last.source = items
        return last
    parsed = _last["sites"] = _Parsed(items)
    return parsed


@receiver(setting_changed)
def _forget_names_in_tests(**kwargs: Any) -> None:
    """The maps that gave sites other names may have been rolled back."""
    if (last := _last.get("sites")) and vars(last).get("named") not in (None, last.configured):
        _last.clear()
