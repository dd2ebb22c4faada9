"""The one path from rows that were read to entries, for signals, syncs and repairs alike."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import revisions
from django_xmlsitemap.catalog.entries.alternates import queue_alternates
from django_xmlsitemap.catalog.entries.batch import Edit, EntryBatch, recompute
from django_xmlsitemap.catalog.entries.duplicates import OWNING, resolve_duplicates
from django_xmlsitemap.catalog.entries.rulebook import Rulebook, state_from_rules
from django_xmlsitemap.catalog.readers.pages import RAISED, STORED_HASH, Page, Row
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.providers import keys
from django_xmlsitemap.providers.fingerprints import fingerprint_version

_COMPARED: tuple[Any, ...] = (
    "source_key",
    "state",
    "language",
    "url_key",
    "path",
    "problem",
    STORED_HASH,
    "fingerprint_version",
    "own_changefreq",
    "own_priority",
    "extensions",
    "title",
    "applied_rules",
)
_FAULTY = {State.INVALID, State.FAILED}


def write(
    context: SectionContext,
    rows: Sequence[Row],
    times: Mapping[str, datetime] | None = None,
    *,
    by_sync: bool = False,
    on_edits: Callable[[list[Edit]], None] = lambda edits: None,
) -> set[str]:
    """Make the entries of these rows say what the rows say. Call it under the lock.

    `times` are when the rows changed, where that is known. Return the keys of the rows that were
    not stored because their read was overtaken; see `SectionContext.read_then_lock`.
    `on_edits` is shown what was stored.
    """
    context.counts.read += len(rows)
    faulty = {row.key for row in rows for page in row.pages if page.state in _FAULTY}
    faulty |= {row.key for row in rows if row.error}
    context.counts.failed += len(faulty)
    version = fingerprint_version(context.provider) if context.provider else 0
    rulebook = Rulebook(context.section.provider, context.site, rows)
    differing, stored = _differing(context, rows, rulebook, version)
    overtaken = {row.key for row in differing if row.key in context.overtaken}
    differing = [row for row in differing if row.key not in overtaken]
    altered = False
    if differing:
        rulebook.cover([entry for key in faulty for entry in stored.get(key, ())])
        batch = EntryBatch(context)
        edits: list[Edit] = []
        for row in differing:
            at = min((times or {}).get(row.key, batch.now), batch.now)
            entries = stored.get(row.key, [])
            edits += edit_row(context, row, entries, rulebook, version, at, batch.now)
        resolve_duplicates(context, edits)
        altered = batch.commit(edits)
        hooks.rows_stored(edits)
        on_edits(edits)
        # A sync reads the other pages of its own provider anyway.
        in_sync = by_sync and context.section.job != Section.Job.SCAN
        queue_alternates(context, edits, own_section=not in_sync)
        if context.section.is_built:
            rank_latest(context, [edit.entry.source_number for edit in edits])
    # Outside a sync, even a row that needed no write is logged. A page may have been published and
    # withdrawn again since its entry was written, and an older read may have seen it in between.
    written = {row.key for row in (differing if by_sync else rows)} - overtaken
    if context.has_model and written and (altered or not by_sync):
        context.record_write(written)
    return overtaken


def _differing(
    context: SectionContext, rows: Sequence[Row], rulebook: Rulebook, version: int
) -> tuple[list[Row], dict[str, list[Entry]]]:
    """Pick out the rows that need work, without making an instance for the rest."""
    numbers = {row.key: keys.to_number(row.key) for row in rows}
    found = context.entries.filter(bulk.among("source_number", numbers.values()))
    have = set(found.values_list(*_COMPARED))
    if not have:
        return [row for row in rows if row.pages or row.error], {}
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
        )
        for row in rows
        for page in row.pages
    }
    # Entries in any other state than a rule gives, such as duplicates, always get a closer look.
    unequal = {values[0] for values in have ^ want if values[1] != State.GONE}
    differing = [row for row in rows if row.key in unequal or row.error]
    stored: dict[str, list[Entry]] = {}
    wanted = bulk.among("source_number", [numbers[row.key] for row in differing])
    for entry in context.entries.filter(wanted).order_by("pk"):
        stored.setdefault(entry.source_key, []).append(entry)
    return differing, stored


def edit_row(
    context: SectionContext,
    row: Row,
    entries: list[Entry],
    rulebook: Rulebook,
    version: int,
    at: datetime,
    now: datetime,
) -> list[Edit]:
    """Edit a row's entries, in memory only, so that they say what the row says."""
    pages = row.pages
    if row.error:
        problem = f"{RAISED}{row.error}"
        if good := [entry for entry in entries if entry.state in OWNING]:
            return [_keep(Edit.of(entry, at), row, rulebook, problem) for entry in good]
        last = entries[0] if entries else Page("")
        pages = [Page(last.path, last.language, last.url_key, State.FAILED, problem)]
    # A language that raised keeps its last good entries, as a whole row does.
    raised = {page.language: page.problem for page in pages if page.problem.startswith(RAISED)}
    kept = [e for e in entries if e.language in raised and e.state in OWNING]
    edits = [_keep(Edit.of(entry, at), row, rulebook, raised[entry.language]) for entry in kept]
    if kept:
        languages, ids = {entry.language for entry in kept}, {entry.pk for entry in kept}
        pages = [page for page in pages if page.language not in languages]
        entries = [entry for entry in entries if entry.pk not in ids]
    for entry, page in revisions.pair(entries, pages) if entries else ((None, p) for p in pages):
        if entry is None:
            number = keys.to_number(row.key)
            new = bulk.new(
                Entry, section_id=context.section.id, source_key=row.key, source_number=number
            )
            new.changed_at = at
            edit = Edit(new, at)
        else:
            edit = Edit.of(entry, at)
        edits.append(edit)
        if page is None:
            edit.entry.state, edit.entry.problem, edit.entry.applied_rules = State.GONE, "", ""
            edit.entry.audit_reason = ""  # If it is published again, it starts afresh.
            continue
        edit.changed = revisions.revise(edit.entry, page, version, at, now)
        edit.entry.url_hash = context.site.hash(page.path)
        if page.state == State.LISTED:
            revisions.apply_rules(edit.entry, rulebook.applied_rules(row, page))
        else:
            edit.entry.applied_rules = ""
    return edits


def _keep(edit: Edit, row: Row, rulebook: Rulebook, problem: str) -> Edit:
    """Keep the last good entry of a row that raised. Rules still apply to it."""
    edit.entry.problem = problem
    page = Page(edit.entry.path, terms=rulebook.terms_behind(edit.entry.applied_rules))
    revisions.apply_rules(edit.entry, rulebook.applied_rules(row, page))
    return edit


def rank_latest(context: SectionContext, touched: Sequence[int] | None = None) -> None:
    """Keep `Section.latest` true after these source numbers changed, or after anything did."""
    wanted = context.provider.latest if context.provider else 0
    before = list(context.section.latest)
    if not wanted and not before:
        return
    listed = context.entries.filter(state=State.LISTED).order_by("-changed_at", "-pk")
    numbers = listed.values_list("source_number", flat=True)
    ranked = []
    if touched is not None and len(before) == wanted:
        ranked = list(dict.fromkeys(numbers.filter(source_number__in=[*before, *touched])))
    if not ranked or not set(before) <= set(ranked):
        # A row may have many URLs.
        ranked = list(dict.fromkeys(numbers[: wanted * 100]))
    if moved := set(before) ^ set(ranked[:wanted]):
        context.save(latest=ranked[:wanted])
        recompute(context, context.entries.filter(source_number__in=moved))
