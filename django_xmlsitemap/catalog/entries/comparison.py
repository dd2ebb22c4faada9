"""Finds the rows whose pages differ from their entries. It needs no lock, and writes nothing."""

from collections.abc import Sequence
from typing import Any

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.duplicates import OWNING
from django_xmlsitemap.catalog.entries.edits import edit_rows, entries_by_key
from django_xmlsitemap.catalog.entries.rulebook import Rulebook, state_from_rules
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import keys

_COMPARED: tuple[Any, ...] = (
    "source_key",
    "state",
    "language",
    "url_key",
    "path",
    "problem",
    "content_hash",
    "fingerprint_version",
    "own_changefreq",
    "own_priority",
    "extensions",
    "title",
    "applied_rules",
)
_DIGEST = ("digest", "is_covered")


def differing(
    context: SectionContext,
    rows: Sequence[Row],
    rulebook: Rulebook | None = None,
    *,
    pages_only: bool = False,
) -> list[Row]:
    """Return the rows that may need a write, without making an instance for the others.

    Besides those that differ, these are the rows with a new digest, and those in a state that no
    rule gives, such as duplicates. `pages_only` leaves out both kinds.
    """
    numbers = bulk.among("source_number", keys.to_numbers([row.key for row in rows]))
    entries = context.entries.filter(numbers).exclude(state=State.GONE)
    have = set(entries.values_list(*_COMPARED, *(() if pages_only else _DIGEST)))
    if not have:
        return [row for row in rows if row.pages or row.error]
    rulebook = rulebook or Rulebook(context.section.provider, context.site, rows)
    version = context.fingerprint_version
    want = {
        (
            row.key,
            state_from_rules(applied_rules := rulebook.applied_rules(row, page)),
            page.language,
            page.url_key,
            page.path,
            page.problem,
            page.content_hash,
            version,
            page.changefreq,
            page.priority,
            page.extensions,
            page.title,
            applied_rules,
            *(() if pages_only else (row.digest, row.is_covered)),
        )
        for row in rows
        for page in row.pages
    }
    unequal = {values[0] for values in have ^ want}
    found = [row for row in rows if row.key in unequal or row.error]
    return _altered(context, found, rulebook) if pages_only and found else found


def _altered(context: SectionContext, rows: list[Row], rulebook: Rulebook) -> list[Row]:
    """Edit the rows' entries in memory, and see which of them that alters."""
    altered = set()
    stored = entries_by_key(context.entries, rows)
    for edit in edit_rows(context, rows, stored, rulebook, now()):
        # A duplicate is called back when its URL is released.
        if edit.state == State.DUPLICATE and edit.entry.state in OWNING:
            edit.entry.state = State.DUPLICATE
        if edit.is_altered:
            altered.add(edit.entry.source_key)
    return [row for row in rows if row.key in altered]
