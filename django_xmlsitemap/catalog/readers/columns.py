"""Reads a ModelProvider that has a `location_pattern`: columns alone, and no instances."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet

from django_xmlsitemap.catalog.readers.base import isolated
from django_xmlsitemap.catalog.readers.content import content_digest
from django_xmlsitemap.catalog.readers.model import ModelReader
from django_xmlsitemap.catalog.readers.pages import Row, date_digest, describe
from django_xmlsitemap.catalog.readers.summaries import RowSummaries
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.db.connections import has_single_writer
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.protocol.fields import parse_title
from django_xmlsitemap.protocol.locations import resolve
from django_xmlsitemap.protocol.values import Url
from django_xmlsitemap.providers import keys
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.providers.errors import raise_if_passing
from django_xmlsitemap.providers.patterns import Pattern
from django_xmlsitemap.sites import Site

# How many of the first rows, and of the last, are compared with get_absolute_url().
_SAMPLE = 5


class ColumnReader(ModelReader):
    """No provider code runs for a row, so a batch is never cut short."""

    def __init__(
        self, provider: type[ModelProvider], site: Site, *, in_request: bool = False
    ) -> None:
        super().__init__(provider, site, in_request=in_request)
        self.pattern = Pattern(str(provider.location_pattern))
        self.dated = [provider.lastmod_field] if provider.lastmod_field else []
        self.titled = [provider.title_field] if provider.title_field else []
        self.content = list(provider.content_fields)
        if not self.content and not provider.lastmod_field:
            self.content = [field.attname for field in self.model._meta.concrete_fields]
        # Rows of a few columns are small and quick, so a worker takes more at a time.
        self.batch = BATCH if self.content or has_single_writer() else BATCH * 5

    @isolated
    def read(self, wanted: Iterable[str], budget: Budget) -> list[Row]:
        """Return a row for each key, visible or not."""
        rows = {key: Row(key, []) for key in wanted}
        with self.running(self.languages[0]):
            found = self._read(self._visible().filter(self._having(rows)).order_by("pk"))
        return self.classified(list((rows | {row.key: row for row in found}).values()))

    @isolated
    def read_after(
        self, after: str | None, until: str | None, budget: Budget
    ) -> tuple[list[Row], str | None]:
        """Return the next rows in key order, and the key to go on from, or None at the end."""
        size = BATCH if budget.is_request else self.batch
        with self.running(self.languages[0]):
            rows = self._read(self._between(self._visible(), after, until)[:size])
        # A join in the queryset may repeat a row.
        distinct = list({row.key: row for row in rows}.values())
        return self.classified(distinct), rows[-1].key if len(rows) == size else None

    @isolated
    def summaries_after(self, after: str | None, until: str | None) -> RowSummaries:
        """Like `read_after`, without making pages. An error in any row is raised."""
        size, end = self.batch, 1 + len(self.pattern.columns)
        with self.running(self.languages[0]):
            rows = list(self._values(self._between(self._visible(), after, until)[:size]))
            if not rows:
                return RowSummaries()
            values = list(zip(*rows, strict=True))
            found = [*map(str if self.has_integer_keys else keys.to_text, values[0])]
            if self.content:
                hashes = [content_digest(row[-len(self.content) :]) for row in rows]
            else:
                hashes = [*map(date_digest, values[end])]
            locations = self.pattern.fill_many(values[1:end], len(rows))
        cursor = found[-1] if len(rows) == size else None
        lastmods = [*values[end]] if self.dated else [None] * len(rows)
        titles: list[str | None] = [None] * len(rows)
        if self.titled:
            titles = [*map(parse_title, values[end + len(self.dated)])]
        models = [self.model] * len(rows)
        return RowSummaries(found, locations, lastmods, hashes, models, titles, cursor)

    @isolated
    def check_sample(self) -> None:
        """Warn if the pattern and `get_absolute_url()` disagree about the oldest or newest rows."""
        if not hasattr(self.model, "get_absolute_url"):
            return
        base = self.provider.site.url
        # A real fault is left for the sync itself to report.
        with suppress(ProviderError), self.queries.paused(), self.running(self.languages[0]):
            visible = self._between(self._visible(), None, None).prefetch_related(None)
            objects = {o.pk: o for o in [*visible[:_SAMPLE], *visible.reverse()[:_SAMPLE]]}
            sample = visible.filter(self._having([*map(keys.to_text, objects)]))
            for key, *values in sample.values_list("pk", *self.pattern.columns):
                try:
                    with self.running(""):
                        ours = resolve(self.pattern.fill(values), base)
                        theirs = resolve(objects[key].get_absolute_url(), base)
                except ProviderError:
                    continue  # There is nothing to compare.
                if ours != theirs:
                    self.warnings["pattern-differs"] = (
                        f"Its location_pattern gives {ours:.200}, but get_absolute_url() gives "
                        f"{theirs:.200}. Correct the one that is wrong."
                    )
                    return

    def _values(self, visible: QuerySet[Any]) -> QuerySet[Any, Any]:
        names = ["pk", *self.pattern.columns, *self.dated, *self.titled, *self.content]
        return visible.prefetch_related(None).values_list(*names)

    def _read(self, visible: QuerySet[Any]) -> list[Row]:
        dated = self.dated
        end, language = 1 + len(self.pattern.columns), self.languages[0]
        fill, make, model = self.pattern.fill, self.maker.make_bare, self.model
        rows, found = [], list(self._values(visible))
        if has_images := bool(self.provider.image_fields):
            self._load_images([keys.to_text(values[0]) for values in found])
        for values in found:
            row = Row(keys.to_text(values[0]), [], model)
            try:
                content = None
                if self.content:
                    content = content_digest(values[-len(self.content) :])
                lastmod = values[end] if dated else None
                title = values[end + len(dated)] if self.titled else None
                location = fill(values[1:end])
                if has_images:
                    url = Url(location, title=title, images=self._images_of(values[0], language))
                    row.pages.append(self.maker.make(url, language, lastmod, content))
                else:
                    row.pages.append(make(location, language, lastmod, content, title))
            except Exception as error:  # noqa: BLE001 - one bad row costs one page
                raise_if_passing(error)
                row.error = describe(error)
            rows.append(row)
        return rows


def model_reader(
    provider: type[ModelProvider], site: Site, *, in_request: bool = False
) -> ModelReader:
    """Return the reader that suits a ModelProvider."""
    kind = ColumnReader if provider.location_pattern else ModelReader
    return kind(provider, site, in_request=in_request)
