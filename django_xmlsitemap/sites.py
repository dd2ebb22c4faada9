"""The sites that XMLSITEMAP["SITES"] describes, and which of them a URL or a request is for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha1
from struct import Struct
from typing import Any
from urllib.parse import unquote, urlsplit

from django.utils.module_loading import import_string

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

    def __init__(self, items: Sequence[Any]) -> None:
        self._by_name: dict[str, Site] = {}
        self._by_origin: dict[str, list[Site]] = {}
        self._by_address: dict[tuple[str, str], Site] = {}
        taken: set[str] = set()
        for position, item in enumerate(items):
            site = _parse(item, position)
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
    name = options.get("NAME") or ("default" if position == 0 else options["URL"])
    if not isinstance(name, str) or len(name) > MAX_NAME:
        raise ConfigurationError(f"SITES[{position}]: NAME must be up to {MAX_NAME} characters.")
    return Site(name=name, url=url, sitemap_url=sitemap_url, is_first=position == 0)


_last: dict[str, tuple[Any, list[Any], Sites]] = {}


def get_sites() -> Sites:
    """Return the configured sites. They are parsed again only when the list has changed."""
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
    if last := _last.get("sites"):
        source, copy, sites = last
        # Neither a tuple nor a setting changes in place, so there is nothing to compare.
        if items is source and (isinstance(items, tuple) or items is settings.SITES):
            return sites
        if list(items) == copy:
            _last["sites"] = (items, copy, sites)
            return sites
    sites = Sites(items)
    _last["sites"] = (items, [dict(i) if isinstance(i, Mapping) else i for i in items], sites)
    return sites
