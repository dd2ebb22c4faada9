"""The one path from rows that were read to entries, for signals, syncs and repairs alike."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.entries import revisions
from django_xmlsitemap.catalog.entries.alternates import call_alternates
from django_xmlsitemap.catalog.entries.batch import Edit, Ledger, reconsider
from django_xmlsitemap.catalog.entries.duplicates import OWNING, settle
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
    "test",
    "own_changefreq",
    "own_priority",
    "extensions",
    "ruling",
)
_FAULTY = {State.INVALID, State.FAILED}


def write(
    work: Work, rows: Sequence[Row], times: Mapping[str, datetime] | None = None, *, fence: bool
) -> None:
    """Make the entries of these rows say what the rows say. Call it under the lock.

    `times` are when the rows changed, where that is known. With `fence`, reads that are under
    way start again even if nothing was written: one may hold a row that is now withdrawn.
    """
    work.tally.read += len(rows)
    faulty = {row.key for row in rows for page in row.pages if page.state in _FAULTY}
    work.tally.failed += len(faulty | {row.key for row in rows if row.error})
    visible = any(row.pages for row in rows)
    test = (work.rows if work.by_row else work.plain).test if visible else 0
    rulebook = Rulebook(work, rows)
    differing, stored = _differing(work, rows, rulebook, test)
    altered = False
    if differing:
        ledger = Ledger(work)
        edits: list[Edit] = []
        for row in differing:
            at = min((times or {}).get(row.key, ledger.now), ledger.now)
            edits += _edit(work, row, stored.get(row.key, []), rulebook, test, at, ledger.now)
        settle(work, edits)
        altered = ledger.commit(edits)
        # A sync reads the other pages of its own provider anyway.
        in_sync = not fence and work.section.job != Section.Job.SCAN
        call_alternates(work, edits, own_section=not in_sync)
        if work.section.whole:
            rank_latest(work, [edit.entry.source_number for edit in edits])
    if fence or altered:
        work.save(version=work.section.version + 1)


def _differing(
    work: Work, rows: Sequence[Row], rulebook: Rulebook, test: int
) -> tuple[list[Row], dict[str, list[Entry]]]:
    """Pick out the rows that need work, without making an instance for the rest."""
    numbers = {row.key: keys.to_number(row.key) for row in rows}
    found = work.entries.filter(bulk.among("source_number", numbers.values()))
    have = set(found.values_list(*_COMPARED))
    if not have:
        return [row for row in rows if row.pages or row.error], {}
    want = {
        (
            row.key,
            revisions.state_under(ruling := rulebook.ruling(row, page)),
            page.language,
            page.url_key,
            page.path,
            page.problem,
            page.content_hash,
            test,
            page.changefreq,
            page.priority,
            page.extensions,
            ruling,
        )
        for row in rows
        for page in row.pages
    }
    # Entries in any other state than a rule gives, such as duplicates, always get a closer look.
    unequal = {values[0] for values in have ^ want if values[1] != State.GONE}
    differing = [row for row in rows if row.key in unequal or row.error]
    stored: dict[str, list[Entry]] = {}
    wanted = bulk.among("source_number", [numbers[row.key] for row in differing])
    for entry in work.entries.filter(wanted).order_by("pk"):
        stored.setdefault(entry.source_key, []).append(entry)
    return differing, stored


def _edit(
    work: Work,
    row: Row,
    entries: list[Entry],
    rulebook: Rulebook,
    test: int,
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
                Entry, section_id=work.section.id, source_key=row.key, source_number=number
            )
            new.changed_at = at
            edit = Edit(new, at)
        else:
            edit = Edit.of(entry, at)
        edits.append(edit)
        if page is None:
            edit.entry.state, edit.entry.problem, edit.entry.ruling = State.GONE, "", ""
            edit.entry.held = ""  # If it is published again, it starts afresh.
            continue
        edit.changed = revisions.revise(edit.entry, page, test, at, now)
        edit.entry.url_hash = work.site.hash(page.path)
        if page.state == State.LISTED:
            revisions.judge(edit.entry, rulebook.ruling(row, page))
        else:
            edit.entry.ruling = ""
    return edits


def _keep(edit: Edit, row: Row, rulebook: Rulebook, problem: str) -> Edit:
    """Keep the last good entry of a row that raised. Rules still apply to it."""
    edit.entry.problem = problem
    page = Page(edit.entry.path, terms=rulebook.terms_behind(edit.entry.ruling))
    revisions.judge(edit.entry, rulebook.ruling(row, page))
    return edit


def rank_latest(work: Work, touched: Sequence[int] | None = None) -> None:
    """Keep `Section.latest` true after these source numbers changed, or after anything did."""
    wanted = work.provider.latest if work.provider else 0
    before = list(work.section.latest)
    if not wanted and not before:
        return
    listed = work.entries.filter(state=State.LISTED).order_by("-changed_at", "-pk")
    numbers = listed.values_list("source_number", flat=True)
    ranked = []
    if touched is not None and len(before) == wanted:
        ranked = list(dict.fromkeys(numbers.filter(source_number__in=[*before, *touched])))
    if not ranked or not set(before) <= set(ranked):
        # A row may have many URLs.
        ranked = list(dict.fromkeys(numbers[: wanted * 100]))
    if moved := set(before) ^ set(ranked[:wanted]):
        work.save(latest=ranked[:wanted])
        reconsider(work, work.entries.filter(source_number__in=moved))
