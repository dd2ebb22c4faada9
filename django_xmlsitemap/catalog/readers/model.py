"""Reads a ModelProvider by key. Nothing here counts a table or pages by offset."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from django.db import Error as DatabaseError
from django.db import router
from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.utils import translation

from django_xmlsitemap.catalog.readers.base import evaluated, isolated
from django_xmlsitemap.catalog.readers.content import content_digest
from django_xmlsitemap.catalog.readers.model_keys import KeyReader
from django_xmlsitemap.catalog.readers.pages import (
    RAISED,
    Page,
    Row,
    date_digest,
    describe,
)
from django_xmlsitemap.catalog.readers.summaries import RowSummaries
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.db.connections import savepoint
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import State
from django_xmlsitemap.protocol.fields import parse_title
from django_xmlsitemap.protocol.values import Url
from django_xmlsitemap.providers import columns, images, keys, locales, relations
from django_xmlsitemap.providers.base import ModelProvider, overrides
from django_xmlsitemap.providers.errors import raise_if_passing
from django_xmlsitemap.sites import Site

# A row as loaded under each language in which it is visible.
Versions = dict[str, Any]


class ModelReader(KeyReader):
    """A ModelProvider's pages on one site."""

    def __init__(
        self, provider: type[ModelProvider], site: Site, *, in_request: bool = False
    ) -> None:
        super().__init__(provider, site, in_request=in_request)
        self.fingerprinted = bool(provider.content_fields) or overrides(provider, "fingerprint")
        self.tests_by_date = bool(provider.lastmod_field) and not self.fingerprinted
        self.prefetched = relations.prefetched(provider)
        self.is_bare = len(self.languages) == 1 and not (
            overrides(provider, "urls_for") or provider.image_fields
        )
        # What `image_fields` holds for the batch in hand, by language and key.
        self.images: dict[str, dict[str, list[images.Stored]]] = {}
        # Whether a location, a title and a change test are all that can differ between its pages.
        self.can_summarise = self.is_bare and bool(self.maker.longest)

    @isolated
    def read(self, wanted: Iterable[str], budget: Budget) -> list[Row]:
        """Return a row for each key, visible or not. When time runs out, some are missing."""
        found: dict[str, Versions] = {key: {} for key in wanted}
        having = self._having(found)
        for language in self.languages:
            with self.running(language):
                for obj in self._load(self._visible().filter(having).order_by("pk")):
                    found.setdefault(keys.to_text(obj.pk), {})[language] = obj
        # Withdrawals cost no provider code, so they go first.
        return self._rows(sorted(found.items(), key=lambda item: bool(item[1])), budget)

    @isolated
    def read_after(
        self, after: str | None, until: str | None, budget: Budget
    ) -> tuple[list[Row], str | None]:
        """Return the next rows in key order, and the key to go on from, or None at the end."""
        if len(self.languages) > 1:
            batch, cursor = self.keys_after(after, until)
            found: dict[str, Versions] = {key: {} for key in batch}
            for language in self.languages:
                with self.running(language):
                    for obj in self._load(self._visible().filter(self._having(batch))):
                        found[keys.to_text(obj.pk)][language] = obj
        else:
            with self.running(language := self.languages[0]):
                objects = self._load(self._between(self._visible(), after, until)[:BATCH])
            found = {keys.to_text(obj.pk): {language: obj} for obj in objects}
            cursor = keys.to_text(objects[-1].pk) if len(objects) == BATCH else None
        rows = self._rows(list(found.items()), budget)
        return rows, rows[-1].key if len(rows) < len(found) else cursor

    @isolated
    def summaries_after(self, after: str | None, until: str | None) -> RowSummaries:
        """Like `read_after`, without making pages. An error in any row is raised."""
        with self.running(self.languages[0]):
            objects = self._load(self._between(self._visible(), after, until)[:BATCH])
            found = [keys.to_text(obj.pk) for obj in objects]
            self.queries.begin_batch()
            tests = [self._change_test(obj, None) for obj in objects]
            locations = [*map(self.provider.location, objects)]
            titles = [parse_title(self._title(obj)) for obj in objects]
            self.queries.end_batch(len(objects))
            return RowSummaries(
                found,
                locations,
                [lastmod for lastmod, _ in tests],
                [content_hash or date_digest(lastmod) for lastmod, content_hash in tests],
                [*map(type, objects)],
                titles,
                found[-1] if len(found) == BATCH else None,
            )

    def check_sample(self) -> None:
        """Add to `warnings` what a look at a few rows shows. Each sync calls this once."""

    def _load(self, rows: QuerySet[Any]) -> list[Any]:
        self.queries.begin_batch()
        objects = list(rows)
        for lookup, manager in self.prefetched.items():
            related = None
            if manager is not None:
                alias = rows.db if rows.db != self.alias else router.db_for_write(manager.model)
                related = manager.using(alias)
            prefetch_related_objects(objects, Prefetch(lookup, queryset=related))
        for load in relations.loaders if objects else ():
            load(objects)
        prepared = self.provider.prepare(objects) if objects else objects
        self.queries.end_batch(len(objects))
        return prepared

    def _rows(self, found: list[tuple[str, Versions]], budget: Budget) -> list[Row]:
        self._load_images([key for key, versions in found if versions])
        return self.classified(self._unclassified(found, budget))

    def _load_images(self, wanted: list[str]) -> None:
        for language in self.languages if self.provider.image_fields and wanted else ():
            with self.running(language):
                rows = self._stored(self.model, wanted)
                self.images[language] = images.read(rows, self.provider.image_fields)

    def _images_of(self, key: object, language: str) -> list[str]:
        return images.addresses(self.images[language].get(keys.to_text(key), ()))

    def _unclassified(self, found: list[tuple[str, Versions]], budget: Budget) -> list[Row]:
        try:
            return self._rows_guarded(found, budget, guarded=False)
        except ProviderError:
            # A failed query may work next time, but has spoilt any transaction. Go again, with a
            # savepoint for each row.
            return self._rows_guarded(found, budget, guarded=True)

    def _rows_guarded(
        self, found: list[tuple[str, Versions]], budget: Budget, *, guarded: bool
    ) -> list[Row]:
        rows: list[Row] = []
        self.queries.begin_batch()
        with self.running(self.languages[0]):
            for key, versions in found:
                if not versions:
                    rows.append(Row(key, []))
                    continue
                row = Row(key, [], type(next(iter(versions.values()))))
                try:
                    with self._guard(guarded=guarded):
                        row.pages = self._pages(versions, guarded=guarded)
                except Exception as error:  # noqa: BLE001 - one bad row costs one page
                    row.error = _blame(error, guarded=guarded)
                rows.append(row)
                if budget.spent:
                    break
        self.queries.end_batch(len(rows), sum(len(versions) for _, versions in found[: len(rows)]))
        return rows

    def _guard(self, *, guarded: bool) -> AbstractContextManager[Any]:
        return savepoint(self.alias) if guarded else nullcontext()

    def _pages(self, versions: Versions, *, guarded: bool) -> list[Page]:
        if len(self.languages) == 1:
            obj = versions[language := self.languages[0]]
            if self.is_bare:
                location = self.provider.location(obj)
                test = self._change_test(obj, None)
                return [self.maker.make_bare(location, language, *test, self._title(obj))]
            return [
                self._page(obj, language, url) for url in evaluated(self.provider.urls_for(obj))
            ]
        return self._translations(versions, guarded=guarded)

    def _translations(self, versions: Versions, *, guarded: bool) -> list[Page]:
        """Return a row's pages in all languages. One that raises gives a failed page."""
        urls, pages, errors = {}, [], {}

        @contextmanager
        def under(language: str) -> Iterator[None]:
            try:
                active = translation.override(locales.to_activate(language))
                with active, self._guard(guarded=guarded):
                    yield
            except Exception as error:  # noqa: BLE001 - one bad language costs one page
                errors[language] = RAISED + _blame(error, guarded=guarded)

        for language, obj in versions.items():
            with under(language):
                urls[language] = evaluated(self.provider.urls_for(obj))
        for translations in self.translate(urls):
            for language, url in translations:
                with under(language):
                    pages.append(self._page(versions[language], language, url))
        failed = [Page("", code, state=State.FAILED, problem=text) for code, text in errors.items()]
        return [page for page in pages if page.language not in errors] + failed

    def _page(self, obj: Any, language: str, url: Url) -> Page:
        if self.provider.image_fields and not url.images:
            url = replace(url, images=self._images_of(obj.pk, language))
        if self.provider.title_field and url.title is None:
            url = replace(url, title=self._title(obj))
        return self.maker.make(url, language, *self._change_test(obj, url.lastmod))

    def _title(self, obj: Any) -> Any:
        field = self.provider.title_field
        return columns.read_title(obj, field) if field else None

    def _change_test(self, obj: Any, lastmod: object) -> tuple[object, str | None]:
        """Return a page's date and, unless that is the change test, the hash of its content."""
        if (field := self.provider.lastmod_field) and lastmod is None:
            lastmod = columns.read(obj, field)
        if self.fingerprinted:
            return lastmod, content_digest(self.provider.fingerprint(obj))
        if not field and lastmod is None:
            return None, content_digest(columns.every_column(obj))
        return lastmod, None


def _blame(error: Exception, *, guarded: bool) -> str:
    """Describe an error as the page's fault, or raise it if it may not be."""
    raise_if_passing(error)
    if isinstance(error, DatabaseError) and not guarded:
        raise error
    return describe(error)
