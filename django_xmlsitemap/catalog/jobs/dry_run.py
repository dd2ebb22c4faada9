"""What `xmlsitemap_sync --dry-run` does: compares the stored maps with what this code would list.

It takes no lock and only reads the project's database. Rows become edited entries by the same code
as in a sync, but the entries are thrown away.

The comparison is of whole URLs, across providers and sites: a renamed provider, or a page that
passes from one provider to another, changes no URL. Both lists go into a temporary SQLite file, so
that memory does not grow with the site.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.duplicates import OWNING
from django_xmlsitemap.catalog.entries.edits import edit_rows, entries_by_key
from django_xmlsitemap.catalog.entries.rulebook import Rulebook
from django_xmlsitemap.catalog.jobs import dependencies, guests, sync_warnings
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.catalog.readers.plain import PlainReader
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import Site, get_sites

ADD, MOVE, REMOVE = "add", "move", "remove"
PAGE_FAILED, PROVIDER_FAILED, WARNING = "page failed", "provider failed", "warning"

# `new` also has the URLs that a rule excludes, since those keep a duplicate out. `was` is the URL
# that the same page has in `old`.
_TABLES = """
    CREATE TABLE old (url TEXT PRIMARY KEY, provider TEXT) WITHOUT ROWID;
    CREATE TABLE new (url TEXT PRIMARY KEY, provider TEXT, listed INT, was TEXT) WITHOUT ROWID;
"""
_COMPARE = """
    DELETE FROM new WHERE NOT listed;
    CREATE TABLE came AS SELECT * FROM new WHERE url NOT IN (SELECT url FROM old);
    DELETE FROM old WHERE url IN (SELECT url FROM new);
    UPDATE came SET was = '' WHERE was NOT IN (SELECT url FROM old);
    DELETE FROM old WHERE url IN (SELECT was FROM came);
"""
_RESULTS = {
    ADD: "SELECT provider, url FROM came WHERE was = ''",
    MOVE: "SELECT provider, was || ' -> ' || url FROM came WHERE was != ''",
    REMOVE: "SELECT provider, url FROM old",
}


class Finding(NamedTuple):
    """A URL that would be added, moved or removed, or a failure or a warning."""

    kind: str
    provider: str
    text: str


def compare(names: Sequence[str], on_progress: Callable[[int], object]) -> Iterator[Finding]:
    """Yield what would change for these providers, or for all. A name may be a left-out one's."""
    sections = {(s.site.name, s.provider): s for s in _sections()}
    for name in set(names) - {provider for _, provider in sections}:
        registry.require(name)
    with closing(sqlite3.connect("")) as lists:
        lists.executescript(_TABLES)
        for section in filter(_is_served, sections.values()):
            origin = _stored_origin(section)
            listed = Entry.objects.filter(section=section, state=State.LISTED)
            paths = bulk.stream(listed, "path", by="source_number")
            old = ((origin + path, section.provider) for (path,) in paths)
            lists.executemany("INSERT OR IGNORE INTO old VALUES (?, ?)", old)
        for site in get_sites():
            # The first to claim a URL owns it, and stored sets come last.
            for provider in sorted(
                guests.providers(site), key=lambda provider: provider.name == registry.BUILT_IN
            ):
                stored = sections.get((site.name, provider.name))
                trial = _Trial(lists, site, stored or Section(provider=provider.name))
                if names and provider.name not in names:
                    trial.keep_entries()
                else:
                    yield from trial.read(on_progress)
        lists.executescript(_COMPARE)
        for kind, query in _RESULTS.items():
            for name, text in lists.execute(f"{query} ORDER BY 1, 2"):
                if not names or name in names:
                    yield Finding(kind, name, text)


def _sections() -> list[Section]:
    return list(Section.objects.select_related("site").defer("site__body"))


def _is_served(section: Section) -> bool:
    return section.active and section.is_built


def _stored_origin(section: Section) -> str:
    """Return the origin under which a section is served. SITES may give another by now."""
    return locations.split(json.loads(section.site.configuration)["read"][0])[0]


class _Trial:
    """Fills the list of new URLs for one provider on one site."""

    def __init__(self, lists: sqlite3.Connection, site: Site, section: Section) -> None:
        self.lists, self.site, self.name = lists, site, section.provider
        self.context = SectionContext(site, section, Budget())
        self.entries = self.context.entries if section.pk else Entry.objects.none()
        self.warnings: dict[str, str] = {}
        self.old_origin = _stored_origin(section) if _is_served(section) else ""

    def read(self, on_progress: Callable[[int], object]) -> Iterator[Finding]:
        """Read the provider, and yield its failures. One that raises keeps its entries."""
        self.lists.commit()
        try:
            for rows in self._batches():
                stored = entries_by_key(self.entries, rows)
                rulebook = Rulebook(self.name, self.site, rows)
                for edit in edit_rows(self.context, rows, stored, rulebook, now()):
                    entry = edit.entry
                    if entry.state in OWNING:
                        was = edit.path if edit.state == State.LISTED else ""
                        self._claim(entry.path, entry.state, was)
                for row in (row for row in rows if row.problem):
                    yield Finding(PAGE_FAILED, self.name, f"{row.key}: {row.problem}")
                on_progress(len(rows))
        except ProviderError as error:
            self.lists.rollback()
            self.keep_entries()
            yield Finding(PROVIDER_FAILED, self.name, str(error))
        for text in sync_warnings.shown(Section(provider=self.name, warnings=self.warnings)):
            yield Finding(WARNING, self.name, text)

    def keep_entries(self) -> None:
        """Take the stored entries for the provider's pages."""
        owning = self.entries.filter(state__in=OWNING)
        for path, state in bulk.stream(owning, "path", "state", by="source_number"):
            self._claim(path, state, path)

    def _claim(self, path: str, state: str, old_path: str) -> None:
        was = self.old_origin and old_path and self.old_origin + old_path
        self.lists.execute(
            "INSERT OR IGNORE INTO new VALUES (?, ?, ?, ?)",
            (self.site.origin + path, self.name, state == State.LISTED, was),
        )

    def _batches(self) -> Iterator[list[Row]]:
        if not self.context.has_model:
            plain = PlainReader(registry.require(self.name), self.site)
            self.warnings = plain.warnings
            yield from plain.batches(set(), Budget())
            self.warnings = dependencies.findings(plain)
            return
        reader, cursor = self.context.model_reader, None
        self.warnings = reader.warnings
        reader.check_sample()
        while True:
            wanted, cursor = reader.keys_after(cursor, None, bulk.BATCH)
            yield reader.read(wanted, Budget())
            if cursor is None:
                self.warnings = dependencies.findings(reader)
                return
