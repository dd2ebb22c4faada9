"""Reads a plain Provider, which can only be read from the start."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import islice, product
from typing import Any

from django.apps import apps
from django.db import router
from django.urls import get_urlconf, set_urlconf
from django.utils import timezone, translation

from django_xmlsitemap.catalog.readers.base import Reader, as_urls, evaluated, isolated
from django_xmlsitemap.catalog.readers.pages import Page, Row, describe
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.exceptions import NotReadyError, ProviderError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.protocol.values import Url
from django_xmlsitemap.providers import keys
from django_xmlsitemap.providers.errors import raise_if_passing

# Each item is one page's URL in each language.
Pages = Generator[list[tuple[str, Url]], None, None]


class PlainReader(Reader):
    """A Provider on one site. A row is one URL, or one URL in each language."""

    _suspended: tuple[str | None, Any, Any] | None

    def batches(self, seen: set[int], budget: Budget) -> Iterator[list[Row]]:
        """Yield all rows, adding their numbers to `seen`. Raise NotReadyError when time is up."""
        pages, terms = self._pages(budget), self._terms_by_path()
        self._suspended = None
        try:
            while True:
                began = time.monotonic()
                batch = self._next_batch(pages)
                self.seconds += time.monotonic() - began
                if budget.spent:
                    name = self.provider.name
                    raise NotReadyError(f"The provider {name} did not finish in time.")
                if not batch:
                    return
                for page in (page for row in batch for page in row.pages) if terms else ():
                    page.terms += terms.get(page.path, ())
                yield [row for row in batch if _is_new(row, seen)]
        finally:
            if pages.gi_suspended:  # type: ignore[attr-defined]
                self._abandon(pages)

    @isolated
    def _next_batch(self, pages: Pages) -> list[Row]:
        with self.running(self.languages[0]):
            # A batch may end while `urls()` is inside its own `translation.override()`.
            if self._suspended:
                language, zone, urlconf = self._suspended
                translation.activate(language) if language else translation.deactivate_all()
                timezone.activate(zone)
                set_urlconf(urlconf)
            self.queries.begin_batch()
            batch = [self._row(versions) for versions in islice(pages, BATCH)]
            self.queries.end_batch(len(batch), len(batch) * len(self.languages))
            zone = timezone.get_current_timezone()
            self._suspended = (translation.get_language(), zone, get_urlconf())
        return batch

    @isolated
    def _abandon(self, pages: Pages) -> None:
        """End `urls()` where it ran, or its `with` blocks would undo the caller's settings."""
        with suppress(ProviderError), self.running(self.languages[0]):
            pages.close()

    @isolated
    def _terms_by_path(self) -> dict[str, tuple[tuple[str, str], ...]]:
        """A rule on a term covers its own page, which here is known only by its address."""
        found: dict[str, tuple[tuple[str, str], ...]] = {}
        rules = Rule.objects.filter(kind=Rule.Kind.TERM)
        for label, language in product(self.ruled_models(Rule.Kind.TERM), self.languages):
            # A term may have no page, and its model may be gone.
            with _skipping_faults(), self.queries.paused(), self.running(language):
                model = apps.get_model(label)
                ruled = [*rules.filter(scope=label).values_list("target", flat=True)]
                ruled += [rule.target for rule in self.proposed if rule.scope == label]
                terms = model._base_manager.using(router.db_for_write(model))
                for term in terms.filter(pk__in=keys.to_values(model, ruled)):
                    with _skipping_faults():
                        url = locations.resolve(term.get_absolute_url(), self.maker.base)
                        path = url.removeprefix(self.maker.site.origin)
                        found[path] = (*found.get(path, ()), keys.identity(term))
        return found

    def _pages(self, budget: Budget) -> Pages:
        if len(self.languages) == 1:
            yield from ([(self.languages[0], url)] for url in self._urls(budget))
            return
        by_language = {}
        for language in self.languages:
            with self.running(language):
                by_language[language] = evaluated(self._urls(budget))
        yield from self.translate(by_language)

    def _urls(self, budget: Budget) -> Iterator[Url]:
        for url in as_urls(self.provider.urls()):
            if budget.spent:
                return
            yield url

    def _row(self, versions: list[tuple[str, Url]]) -> Row:
        pages = []
        for language, url in versions:
            try:
                if len(self.languages) == 1:
                    pages.append(self.maker.make(url, language, url.lastmod, None))
                else:
                    with self.running(language):
                        pages.append(self.maker.make(url, language, url.lastmod, None))
            except Exception as error:  # noqa: BLE001 - a lazy location raised: one page is lost
                raise_if_passing(error)
                problem = describe(error)
                pages.append(Page("", language, problem, state="failed", problem=problem))
        return Row(pages[0].url_key or pages[0].path, pages)


@contextmanager
def _skipping_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - get_absolute_url() may raise anything
        raise_if_passing(error)


def _is_new(row: Row, seen: set[int]) -> bool:
    """Pass over a repeated URL. A repeated key with another URL is told apart by that URL."""
    first = row.pages[0]
    if first.url_key and keys.to_number(row.key) in seen:
        row.key = f"{row.key} {first.path}"
    number = keys.to_number(row.key)
    if number in seen:
        return False
    seen.add(number)
    return True
