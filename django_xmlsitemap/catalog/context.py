"""Work on one section: its provider, its stored state, and the time allowed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

from django.db.models import F, QuerySet

from django_xmlsitemap.catalog.readers.columns import ColumnReader
from django_xmlsitemap.catalog.readers.model import ModelReader
from django_xmlsitemap.catalog.readers.plain import PlainReader
from django_xmlsitemap.db.locks import Budget, locked
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry, Section
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import Site

T = TypeVar("T")
_section = Prepared(Section, lambda pk: Section.objects.filter(pk=pk))


def load_section(pk: int) -> Section:
    """Return a section's state as it is now."""
    return _section(pk=pk)[0]


@dataclass
class SyncCounts:
    """What some work did to the map. `failed` counts the pages that could not be read."""

    read: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    failed: int = 0


class SectionContext:
    """One process's handle on a section. `section` is current only while the lock is held."""

    def __init__(self, site: Site, section: Section, budget: Budget) -> None:
        self.site = site
        self.section = section
        self.budget = budget
        self.counts = SyncCounts()
        self.on_progress: Callable[[int], object] = lambda rows: None
        self.provider = registry.get(section.provider)
        self.has_model = self.provider is not None and issubclass(self.provider, ModelProvider)

    @cached_property
    def model_reader(self) -> ModelReader:
        """The source, when `by_row`."""
        provider = cast("type[ModelProvider]", self.provider)
        return (ColumnReader if provider.location_pattern else ModelReader)(provider, self.site)

    @cached_property
    def plain_reader(self) -> PlainReader:
        """The source, when not `by_row`."""
        return PlainReader(registry.require(self.section.provider), self.site)

    @property
    def entries(self) -> QuerySet[Entry]:
        """The section's entries."""
        return Entry.objects.filter(section_id=self.section.pk)

    def reload(self) -> Section:
        """Read the section's state again."""
        self.section = load_section(self.section.pk)
        return self.section

    def save(self, **values: Any) -> None:
        """Store some of the section's state."""
        Section.objects.filter(pk=self.section.pk).update(**values)
        for name, value in values.items():
            setattr(self.section, name, value)

    @contextmanager
    def locked(self) -> Iterator[Section]:
        """Hold the catalog's lock."""
        was_active = self.section.active
        with locked(self.budget):
            if self.reload().active != was_active:
                raise NotReadyError("The providers have just changed.")
            yield self.section

    @contextmanager
    def read_then_lock(self, read: Callable[[], T]) -> Iterator[T]:
        """Read the source, then hold the lock while the result is written.

        The read runs outside the lock. If another process has meanwhile written what may be a
        newer read, it runs again inside.
        """
        version = self.reload().version
        value = read()
        with self.locked() as section:
            yield value if section.version == version else read()

    def invalidate_reads(self) -> None:
        """Make every read of the source that is under way start again."""
        with self.locked() as section:
            self.save(version=section.version + 1)

    def request_resync(self) -> None:
        """Note, under the lock, that any page may have changed."""
        Section.objects.filter(pk=self.section.pk).update(
            resync_requested=F("resync_requested") + 1, version=F("version") + 1
        )
        self.reload()
