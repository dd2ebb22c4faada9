"""Which of Wagtail's trees each of our sites serves, and at what addresses.

Wagtail has one tree of pages, and each of its `Site` rows names a page as its root. Each of our
SITES is paired with the Wagtail site that would answer a request for its URL, and lists the pages
under that root. With WAGTAIL_I18N_ENABLED, each live translation of the root is a root too: a site
with an English and a French home page has two, served at /en/ and /fr/.

Pages make their own URLs from Wagtail's cached list of root paths, which may be stale, and often
says http://localhost. `Routes` builds that list afresh with the origins from SITES, and hands it to
the pages in place of Wagtail's.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import router
from django.db.models import QuerySet
from django.http import HttpRequest
from django.test import RequestFactory
from django.urls import NoReverseMatch, reverse
from django.utils import translation
from wagtail.models import Site as WagtailSite
from wagtail.models.sites import SiteRootPath

from django_xmlsitemap.contrib.wagtail import tree
from django_xmlsitemap.providers import locales
from django_xmlsitemap.sites import Site, get_sites


class Root(NamedTuple):
    """A site's home page in one locale. Its pages' URLs are made under `language`."""

    site: Any
    origin: str
    page: Any
    language: str


class Routes:
    """The trees of all our sites as they are now, seen from one of them.

    Wagtail keeps such a list too, but in a cache that another process may hold for an hour.
    """

    def __init__(self, site: Site) -> None:
        self.origin = site.origin
        self.i18n = bool(getattr(settings, "WAGTAIL_I18N_ENABLED", False))
        rows = WagtailSite.objects.using(router.db_for_write(WagtailSite))
        wagtail_sites = list(rows.select_related("root_page__locale"))
        self.site = _site_for_url(wagtail_sites, urlsplit(site.url))
        origins = {self.site: site.origin}
        for other in get_sites() if self.i18n else ():
            origins.setdefault(_site_for_url(wagtail_sites, urlsplit(other.url)), other.origin)
        origins.pop(None, None)
        # A page in several trees belongs to this site's, and then to the innermost.
        self.roots = sorted(
            self._roots(origins), key=lambda root: (root.site != self.site, -root.page.depth)
        )
        self.private_paths = tree.private_paths()
        self.private = tree.under(self.private_paths)

    def _roots(self, origins: dict[Any, str]) -> Iterator[Root]:
        homes = {site.root_page_id: site.root_page for site in origins}
        versions: dict[Any, list[Any]] = {}
        if self.i18n:
            # Wagtail routes through a translated home page only while that is live. One that is
            # itself a site's home page is listed there.
            keys = [home.translation_key for home in homes.values()]
            found = tree.pages().filter(translation_key__in=keys, live=True).exclude(pk__in=homes)
            for page in found.select_related("locale"):
                versions.setdefault(page.translation_key, []).append(page)
        for site, origin in origins.items():
            home = site.root_page
            code = home.locale.language_code if self.i18n else settings.LANGUAGE_CODE
            first = _url_language(code) or settings.LANGUAGE_CODE
            yield Root(site, origin, home, first)
            for page in versions.get(home.translation_key, ()):
                language = _url_language(page.locale.language_code)
                if language and _have_own_urls(first, language):
                    yield Root(site, origin, page, language)

    def public(self, *, anywhere: bool = False) -> QuerySet[Any]:
        """Return the pages that an anonymous visitor can open on this site, or on any of ours."""
        paths = [root.page.path for root in self.roots if anywhere or root.site == self.site]
        return tree.pages().filter(tree.under(paths), live=True).exclude(self.private)

    def root_of(self, page: Any) -> Root | None:
        """Return the tree that a page is served from."""
        return next((root for root in self.roots if page.path.startswith(root.page.path)), None)

    @cached_property
    def translated_homes(self) -> list[Any]:
        """The sites' home pages in every locale, served or not."""
        keys = {root.page.translation_key for root in self.roots} if self.i18n else ()
        return list(tree.pages().filter(translation_key__in=keys))

    @cached_property
    def request(self) -> HttpRequest:
        """An anonymous request to this site, with which pages make their URLs without a query."""
        url = urlsplit(self.origin)
        request: Any = RequestFactory().get("/", secure=url.scheme == "https", HTTP_HOST=url.netloc)
        request.user = AnonymousUser()
        request._wagtail_site = self.site
        request._wagtail_cached_site_root_paths = [
            SiteRootPath(root.site.pk, root.page.url_path, root.origin, root.language)
            for root in self.roots
        ]
        return request

    def set_root_paths(self, page: Any) -> None:
        """Give a page the same addresses when its own code asks without the request."""
        page._wagtail_cached_site_root_paths = self.request._wagtail_cached_site_root_paths  # type: ignore[attr-defined]

    def rebased(self, location: Any) -> str:
        """Move a URL from the address in Wagtail's settings, often localhost, to the site's."""
        url, theirs = str(location), f"{self.site.root_url}/"
        return f"{self.origin}/{url.removeprefix(theirs)}" if url.startswith(theirs) else url


def _site_for_url(sites: list[Any], url: SplitResult) -> Any:
    """Return the Wagtail site that a request for this URL reaches, if any does."""
    port = url.port or (443 if url.scheme == "https" else 80)
    named = [site for site in sites if site.hostname.lower() == url.hostname]
    exact = [site for site in named if site.port == port]
    default = [site for site in sites if site.is_default_site]
    return next(iter(exact or (named if len(named) == 1 else default)), None)


def _url_language(code: str) -> str:
    """Return the language under which a locale's URLs are made, unless LANGUAGES lacks it."""
    language = locales.variant(code)
    _, prefix_default = locales.prefixes()
    if language and not prefix_default and language == locales.variant(settings.LANGUAGE_CODE):
        return settings.LANGUAGE_CODE  # Only this spelling goes without a prefix.
    return language


def _have_own_urls(*languages: str) -> bool:
    """Without `i18n_patterns`, a translated tree has no address that a crawler could ask for."""
    homes = set()
    for language in languages:
        with translation.override(language):
            try:
                homes.add(reverse("wagtail_serve", args=[""]))
            except NoReverseMatch:
                return True  # A headless site's pages make their own URLs.
    return len(homes) == len(languages)
