"""What a job works with: one section, its provider, and the time allowed."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, cast

from django.db.models import F, QuerySet

from django_xmlsitemap.catalog.readers.base import Reader
from django_xmlsitemap.catalog.readers.columns import model_reader
from django_xmlsitemap.catalog.readers.model import ModelReader
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import among, new
from django_xmlsitemap.db.connections import update_if_free
from django_xmlsitemap.db.locks import locked, tie
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry, RecentWrite, Section
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.providers.fingerprints import fingerprint_version
from django_xmlsitemap.sites import Site

# A section keeps between one and two times this many `RecentWrite` rows.
_WRITES_KEPT = 200
# The seconds for which requests leave a provider alone, by its number of failures in a row.
_PAUSES = (0, 0, 0, 5, 15, 60, 300)


class _EveryRow:
    def __contains__(self, key: object) -> bool:
        return True


EVERY_ROW = _EveryRow()


def load_section(pk: int) -> Section:
    """Return a section's state as it is now."""
    return Section.objects.get(pk=pk)


def record_writes(keys: Mapping[int, Iterable[str]]) -> None:
    """Under the lock, do `SectionContext.record_write` for many sections, given by their ids."""
    sections = Section.objects.filter(among("pk", keys))
    sections.update(version=F("version") + 1)
    _log_writes([(pk, version, keys[pk]) for pk, version in sections.values_list("pk", "version")])


def _log_writes(written: list[tuple[int, int, Iterable[str]]]) -> None:
    RecentWrite.objects.bulk_create(
        new(RecentWrite, section_id=pk, version=version, keys=list(keys))
        for pk, version, keys in written
    )
    for pk, version, _ in written:
        if not version % _WRITES_KEPT:
            RecentWrite.objects.filter(section_id=pk, version__lte=version - _WRITES_KEPT).delete()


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
        # Inside `locked_after`: the keys of the rows whose read may be out of date.
        self.overtaken: Container[str] = ()
        # The file that a crawler is being sent. It would miss a page that moved out of it now.
        self.file_in_hand: int | None = None

    @cached_property
    def model_reader(self) -> ModelReader:
        """The reader, if `has_model`. Making it runs the provider's `__init__`."""
        provider = cast("type[ModelProvider]", self.provider)
        return model_reader(provider, self.site, in_request=self.budget.is_request)

    @cached_property
    def fingerprint_version(self) -> int:
        """What the provider's change test looks at, as entries record it."""
        return fingerprint_version(self.provider) if self.provider else 0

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
        vars(self.section).update(values)

    def set_error(self, error: str) -> None:
        """Store or clear the provider's failure. A request does not wait for the row to do so."""
        failures = self.section.failures + 1 if self.section.error and error else int(bool(error))
        pause = _PAUSES[min(failures, len(_PAUSES) - 1)]
        retry_at = now() + timedelta(seconds=pause) if pause else None
        values = {"error": error, "failures": failures, "retry_at": retry_at}
        if not self.budget.is_request:
            self.save(**values)
        elif update_if_free(Section.objects.filter(pk=self.section.pk), **values):
            vars(self.section).update(values)

    def note_success(self) -> None:
        """End a failure that only a check met. That of a job or a change ends with those."""
        if self.section.error and not (self.section.job or self.section.needs_resync):
            self.set_error("")

    @contextmanager
    def spending(self, budget: Budget) -> Iterator[None]:
        """Work to another budget for a while."""
        whole, self.budget = self.budget, budget
        try:
            yield
        finally:
            self.budget = whole

    @property
    def is_backing_off(self) -> bool:
        """Whether this is a request, and the provider has failed too lately to be tried again."""
        error, retry_at = self.section.error, self.section.retry_at
        return bool(self.budget.is_request and error and retry_at and now() < retry_at)

    @contextmanager
    def locked(self) -> Iterator[Section]:
        """Hold the site's catalog lock, and yield the section's current state."""
        was_active = self.section.active
        with locked(self.budget, self.site.name):
            if self.reload().active != was_active:
                raise NotReadyError("The providers have just changed.")
            yield self.section

    def tie_sites(self, reader: Reader) -> None:
        """Before storing what was read, share a lock with the sites that its alternates are on."""
        if others := reader.maker.extensions.linked_sites:
            tie({self.site.name, *others}, self.budget)

    @contextmanager
    def locked_after(self, version: int) -> Iterator[None]:
        """Hold the lock to write rows that were read without it, after the section had `version`.

        The race that `Section.version` prevents: a sync reads post 7, an editor unpublishes it, a
        request removes its entry, and then the sync writes what it read and lists the post again.

        So each write raises the version and logs its keys as a `RecentWrite`. Here we look up
        what was written since the read began. Those keys are `overtaken`:
        `writer.write()` stores nothing for them and returns them, to be read again. The other
        rows are stored, so a slow read gets through on a busy site. A version that has no log,
        as after `invalidate_reads()`, overtakes every row.
        """
        self.tie_sites(self.model_reader)
        with self.locked() as section:
            if missed := section.version - version:
                writes = RecentWrite.objects.filter(section=section, version__gt=version)
                logs = list(writes.values_list("keys", flat=True))
                self.overtaken = set().union(*logs) if len(logs) == missed else EVERY_ROW
            try:
                yield
            finally:
                self.overtaken = ()

    def record_write(self, keys: Iterable[str]) -> None:
        """Under the lock, overtake the reads of these rows that are under way."""
        self.invalidate_reads()
        _log_writes([(self.section.pk, self.section.version, keys)])

    def invalidate_reads(self) -> None:
        """Under the lock, overtake every read that is under way."""
        self.save(version=self.section.version + 1)

    def request_resync(self) -> None:
        """Under the lock, note that any page may have changed. See `Section.resync_requested`."""
        version = self.section.version + 1
        self.save(version=version, resync_requested=version)
