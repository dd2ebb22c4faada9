"""Runs providers' code, always in the same surroundings, and catches what it raises."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.conf import settings as django_settings
from django.db import router
from django.urls import get_script_prefix, get_urlconf, set_script_prefix, set_urlconf
from django.utils import timezone, translation
from django.utils.functional import Promise

from django_xmlsitemap.catalog.readers.isolation import CleanThread
from django_xmlsitemap.catalog.readers.pages import PageMaker, describe
from django_xmlsitemap.catalog.readers.queries import QueryLog
from django_xmlsitemap.db.connections import connection, savepoint
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.protocol.languages import X_DEFAULT
from django_xmlsitemap.protocol.values import Url
from django_xmlsitemap.providers import locales
from django_xmlsitemap.providers.base import ModelProvider, Provider, home_of, serves
from django_xmlsitemap.providers.errors import raise_if_interrupted
from django_xmlsitemap.sites import Site

P = ParamSpec("P")
R = TypeVar("R", bound="Reader")
T = TypeVar("T")


def isolated(method: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    """Mark a reader's method that leads to provider code. See `isolation.py`."""

    @wraps(method)
    def call(self: R, /, *args: P.args, **kwargs: P.kwargs) -> T:
        bound = partial(method, self, *args, **kwargs)
        return self.thread.call(bound) if self.thread else bound()

    return call


class Reader:
    """One provider on one site. `warnings` gathers what it notices, as a sentence for each code."""

    # Rules that are not stored yet. Rows are classified for them too.
    proposed: Sequence[Rule] = ()

    def __init__(self, provider: type[Provider], site: Site, *, in_request: bool = False) -> None:
        self.languages = list(provider.languages) or [""]
        self.alias = connection().alias
        self.thread = CleanThread() if in_request else None
        self.warnings: dict[str, str] = {}
        self.queries = QueryLog()
        # The time that it has spent on making pages.
        self.seconds = 0.0
        self._is_running = False
        # An __init__ may want the site, but need not take it.
        self.provider = provider.__new__(provider)
        # As a guest it runs for its own site, and we keep the URLs on this one. See `guests.py`.
        self.provider.site = site if serves(provider, site) else home_of(provider) or site
        self._start(site)

    @isolated
    def _start(self, site: Site) -> None:
        with self.running(""):
            self.provider.__init__()  # type: ignore[misc]
            self.maker = PageMaker(self.provider, site)
            if isinstance(self.provider, ModelProvider):
                # A router may go by the tenant that `site_context()` has set.
                self.alias = router.db_for_write(self.provider.model)

    @contextmanager
    def running(self, language: str) -> Iterator[None]:
        """Run provider code as a worker would, and turn what it raises into ProviderError."""
        try:
            with (
                savepoint(self.alias),
                nullcontext() if self._is_running else self._on_site(),
                translation.override(locales.to_activate(language)) if language else nullcontext(),
            ):
                yield
        except Exception as error:
            raise_if_interrupted(error)
            if isinstance(error, ProviderError):
                raise
            raise ProviderError(describe(error)) from error

    @contextmanager
    def _on_site(self) -> Iterator[None]:
        """Hide the caller's language, time zone, URLconf and script prefix, then set the site's."""
        prefix, urlconf = get_script_prefix(), get_urlconf()
        set_script_prefix(django_settings.FORCE_SCRIPT_NAME or "/")
        set_urlconf(getattr(django_settings, "ROOT_URLCONF", None))  # Quicker to look up than none.
        self._is_running = True
        try:
            with (
                translation.override(locales.to_activate()),
                timezone.override(None),
                self.provider.site_context(),
                self.queries.recording(),
            ):
                yield
        finally:
            self._is_running = False
            set_script_prefix(prefix)
            set_urlconf(urlconf)

    def ruled_models(self, kind: Rule.Kind) -> set[str]:
        """Return the labels of the models that rules of this kind are about."""
        stored = Rule.objects.filter(kind=kind).values_list("scope", flat=True).distinct()
        return {*stored} | {rule.scope for rule in self.proposed if rule.kind == kind}

    def with_alternates(self, versions: dict[str, Url]) -> Iterator[tuple[str, Url]]:
        """Yield one page's URL in each language, with the others as its alternates."""
        default = self.provider.x_default
        if default is True:
            default = _nearest(django_settings.LANGUAGE_CODE, self.languages)
        # Languages that share one URL are one page, and it is the default language's.
        distinct: dict[str, tuple[str, Url]] = {}
        for language in sorted(versions, key=lambda code: code != default):
            distinct.setdefault(str(versions[language].loc), (language, versions[language]))
        alternates = {
            language: url.loc
            for language, url in distinct.values()
            if not self.maker.is_unserved(url.loc, language)
        }
        if isinstance(default, str) and default in alternates:
            alternates[X_DEFAULT] = alternates[default]
        for language, url in distinct.values():
            own: object = url.alternates or {}
            if len(alternates.keys() - {X_DEFAULT}) > 1 and isinstance(own, Mapping):
                yield language, replace(url, alternates={**alternates, **own})
            else:
                yield language, url

    def translate(self, by_language: dict[str, list[Url]]) -> Iterator[list[tuple[str, Url]]]:
        """Group the URLs that are translations of each other: by key, or else by position."""
        pages: dict[object, dict[str, Url]] = {}
        keyless = {sum(url.key is None for url in urls) for urls in by_language.values()}
        # Positions mean nothing when a language lacks some of the pages.
        aligned = len(keyless - {0}) <= 1
        for language, urls in by_language.items():
            position = 0
            for url in urls:
                if url.key is None:
                    position += 1
                    key: object = position if aligned else (str(url.loc),)
                else:
                    key = repr(url.key)
                if language in pages.setdefault(key, {}):
                    key = (key, str(url.loc))
                pages.setdefault(key, {})[language] = url
        for versions in pages.values():
            yield list(self.with_alternates(versions))


def _nearest(code: str, languages: list[str]) -> str:
    spelt = {language.lower().replace("_", "-"): language for language in languages}
    return spelt.get(code.lower()) or spelt.get(code.lower().split("-")[0], "")


def as_urls(values: Any) -> Iterator[Url]:
    """Take a bare location for a `Url`, and one URL for a list: text is no list of letters."""
    single = isinstance(values, Url | str | Promise)
    for value in [values] if single else values:
        yield value if isinstance(value, Url) else Url(value)


def evaluated(values: Iterable[Any]) -> list[Url]:
    """Read URLs, and any lazy locations in them, while their language is active."""
    return [
        replace(url, loc=str(url.loc)) if isinstance(url.loc, Promise) else url
        for url in as_urls(values)
    ]
