"""Reads a plain Provider, which can only be read from the start."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from django.apps import apps
from django.db import router

from django_xmlsitemap.catalog.readers.base import Reader, as_urls, evaluated, ruled_models
from django_xmlsitemap.catalog.readers.pages import Page, Row, describe
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.exceptions import NotReadyError, ProviderError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.protocol.values import Url
from django_xmlsitemap.providers import keys


class PlainReader(Reader):
    """A Provider on one site. A row is one URL, or one URL in each language."""

    def batches(self, seen: set[int], budget: Budget) -> Iterator[list[Row]]:
        """Yield all rows, adding their numbers to `seen`. Raise NotReadyError when time is up."""
        pages, terms = self._pages(budget), self._terms_by_path()
        while True:
            with self.running(self.languages[0]):
                batch = [self._row(versions) for versions in islice(pages, BATCH)]
            if budget.spent:
                raise NotReadyError(f"The provider {self.provider.name} did not finish in time.")
            if not batch:
                return
            for page in (page for row in batch for page in row.pages) if terms else ():
                page.terms += terms.get(page.path, ())
            yield [row for row in batch if _is_new(row, seen)]

    def _terms_by_path(self) -> dict[str, tuple[tuple[str, str], ...]]:
        """A rule on a term covers its own page, which here is known only by its address."""
        found: dict[str, tuple[tuple[str, str], ...]] = {}
        rules = Rule.objects.filter(kind=Rule.Kind.TERM)
        for label, language in product(ruled_models(Rule.Kind.TERM), self.languages):
            # A term may have no page, and its model may be gone.
            with suppress(ProviderError), self.running(language):
                model = apps.get_model(label)
                ruled = rules.filter(scope=label).values_list("target", flat=True)
                terms = model._base_manager.using(router.db_for_write(model))
                for term in terms.filter(pk__in=keys.to_values(model, ruled)):
                    with suppress(Exception):
                        url = locations.resolve(term.get_absolute_url(), self.maker.site.url)
                        path = url.removeprefix(self.maker.site.origin)
                        found[path] = (*found.get(path, ()), keys.identity(term))
        return found

    def _pages(self, budget: Budget) -> Iterator[list[tuple[str, Url]]]:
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
                problem = describe(error)
                pages.append(Page("", language, problem, state="failed", problem=problem))
        return Row(pages[0].url_key or pages[0].path, pages)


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
