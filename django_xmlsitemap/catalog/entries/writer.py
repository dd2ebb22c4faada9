"""The one path from rows that were read to entries, for signals, syncs and repairs alike."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import revisions
from django_xmlsitemap.catalog.entries.alternates import queue_alternates
from django_xmlsitemap.catalog.entries.batch import Edit, EntryBatch, recompute
from django_xmlsitemap.catalog.entries.duplicates import OWNING, resolve_duplicates
from django_xmlsitemap.catalog.entries.rulebook import Rulebook
from django_xmlsitemap.catalog.readers.pages import RAISED, Page, Row
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.providers import keys

_COMPARED = (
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
    "applied_rules",
)
_FAULTY = {State.INVALID, State.FAILED}


def write(
    context: SectionContext,
    rows: Sequence[Row],
    times: Mapping[str, datetime] | None = None,
    *,
    fence: bool,
) -> None:
    """Make the entries of these rows say what the rows say. Call it under the lock.

    `times` are when the rows changed, where that is known. With `fence`, reads that are under
    way start again even if nothing was written: one may hold a row that is now withdrawn.
    """
    context.counts.read += len(rows)
    faulty = {row.key for row in rows for page in row.pages if page.state in _FAULTY}
    context.counts.failed += len(faulty | {row.key for row in rows if row.error})
    visible = any(row.pages for row in rows)
    fingerprint_version = (
        (context.model_reader if context.has_model else context.plain_reader).fingerprint_version
        if visible
        else 0
    )
    rulebook = Rulebook(context, rows)
    differing, stored = _differing(context, rows, rulebook, fingerprint_version)
    altered = False
    if differing:
        batch = EntryBatch(context)
        edits: list[Edit] = []
        for row in differing:
            at = min((times or {}).get(row.key, batch.now), batch.now)
            edits += _edit(
                context, row, stored.get(row.key, []), rulebook, fingerprint_version, at, batch.now
            )
        resolve_duplicates(context, edits)
        altered = batch.commit(edits)
        # A sync reads the other pages of its own provider anyway.
        in_sync = not fence and context.section.job != Section.Job.SCAN
        queue_alternates(context, edits, own_section=not in_sync)
        if context.section.is_built:
            rank_latest(context, [edit.entry.source_number for edit in edits])
    if fence or altered:
        context.save(version=context.section.version + 1)


def _differing(
    context: SectionContext, rows: Sequence[Row], rulebook: Rulebook, fingerprint_version: int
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
            revisions.state_from_rules(applied_rules := rulebook.applied_rules(row, page)),
            page.language,
            page.url_key,
            page.path,
            page.problem,
            page.content_hash,
            fingerprint_version,
            page.changefreq,
            page.priority,
            page.extensions,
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


def _edit(
    context: SectionContext,
    row: Row,
    entries: list[Entry],
    rulebook: Rulebook,
    fingerprint_version: int,
    at: datetime,
    now: datetime,
) -> list[Edit]:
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
        pages = [page for page in pages if all(page.language != e.language for e in kept)]
        entries = [entry for entry in entries if entry not in kept]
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
        edit.changed = revisions.revise(edit.entry, page, fingerprint_version, at, now)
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
