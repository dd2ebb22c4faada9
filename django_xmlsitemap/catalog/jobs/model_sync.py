"""Syncs and scans of a ModelProvider, in steps whose progress is kept.

A sync reads every visible row. A scan compares keys alone, to find rows that entered silently.
Either ends with a sweep of the entries, for rows that left, unless a sync's counts show that none
did. A step counts only if no other process took it first, so any number may try, and a dead one
leaves nothing to clean up.

A Celery worker cuts a large sync after a range of keys, hands the rest on, and reads the range. The
next worker does the same, so one message at most is waiting, and any idle worker can join.
"""

import logging
from contextlib import suppress
from typing import Any, NamedTuple

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.entries import first_build
from django_xmlsitemap.catalog.entries.duplicates import call_back
from django_xmlsitemap.catalog.entries.files import expire_indexes
from django_xmlsitemap.catalog.entries.writer import rank_latest, write
from django_xmlsitemap.catalog.jobs import comparison, pending_changes
from django_xmlsitemap.catalog.readers.model import Glance
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.db.bulk import BATCH, among
from django_xmlsitemap.db.locks import Budget, locks_out_editors
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Section, State, Stretch
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import keys, registry

logger = logging.getLogger("django_xmlsitemap")

Job = Section.Job
Kind = Stretch.Kind
_STEP_SECONDS = 0.12
# The rows that a worker keeps when it hands a sync on: a few seconds' work.
_RANGE = 20_000


class Step(NamedTuple):
    """The rows that a step read, and the cursor after it: None at the end of the stretch."""

    rows: list[Row]
    cursor: str | int | None
    # How many more rows it found to be unchanged.
    skimmed: int = 0
    # The rows of a first build that come before those, by column.
    plain: tuple[Glance, ...] = ()


def start(work: Work, job: Job) -> None:
    """Begin a job, under the lock, in place of any other."""
    Stretch.objects.filter(section=work.section).delete()
    work.save(job=job, job_doubt=work.section.doubt, job_started_at=now())
    Stretch.objects.create(section=work.section, kind=Kind.READ if job == Job.SYNC else Kind.FIND)


def advance(work: Work, *, insist: bool = False) -> bool:
    """Work on the job, and return whether it ended.

    Stretches that another process is advancing are left to it, unless we `insist`.
    """
    taken: list[int] = []
    # By kind, a sweep comes last.
    stretches = Stretch.objects.filter(section=work.section).order_by("kind", "pk")
    while stretch := stretches.exclude(pk__in=taken).first():
        handed_on = _hand_on(work, stretch)
        if not _follow(work, stretch) and not insist:
            taken.append(stretch.pk)
        if (handed_on and _is_open(work)) or work.budget.spent:
            break
    return not work.reload().job


def take_up(work: Work, stretch: Stretch) -> bool:
    """Work on a stretch that was handed on, and return whether the job ended.

    Once nothing is left to hand on, do what remains: the ranges of lost workers, and the sweep.
    """
    _hand_on(work, stretch)
    _follow(work, stretch)
    return not (work.budget.hand_on and _is_open(work)) and advance(work)


def _is_open(work: Work) -> bool:
    """Say whether the last range of keys is still to be read, so that its worker ends the job."""
    return Stretch.objects.filter(section=work.section, kind=Kind.READ, until=None).exists()


def _hand_on(work: Work, stretch: Stretch) -> bool:
    """Shorten a long stretch to one range, if another worker can be asked to take the rest."""
    if not work.budget.hand_on or stretch.kind != Kind.READ or stretch.until is not None:
        return False
    _, bound = work.rows.keys_after(stretch.after, None, skip=_RANGE - BATCH)
    if bound is None:
        return False
    with work.locked():
        # A request may have moved the cursor. Should it be past the bound, rows are read twice.
        current = Stretch.objects.filter(pk=stretch.pk, until__isnull=True).first()
        if current is None:
            return False
        stretch.steps = current.steps
        _step(stretch, after=current.after, until=bound)
        rest = Stretch.objects.create(section=work.section, kind=Kind.READ, after=bound)
    try:
        work.budget.hand_on(rest.pk)
    except Exception as error:  # noqa: BLE001 - each broker has errors of its own
        logger.warning("The broker failed, so this worker does the whole sync: %r", error)
        work.budget.hand_on = None
        return False
    return True


def _step(stretch: Stretch, **values: Any) -> bool:
    """Change a stretch, under the lock, unless another process has done so since it was read."""
    values["steps"] = stretch.steps + 1
    if not Stretch.objects.filter(pk=stretch.pk, steps=stretch.steps).update(**values):
        return False
    vars(stretch).update(values)
    return True


def _follow(work: Work, stretch: Stretch) -> bool:
    """Work to the end of a stretch. Return False if time ran out or another process overtook."""
    read = {Kind.READ: _read, Kind.FIND: _find, Kind.SWEEP: _sweep}[Kind(stretch.kind)]
    while True:
        before = work.tally.read
        with work.reading(lambda: read(work, stretch)) as step:
            after, cursor = stretch.after, step.cursor
            if not _step(stretch, after=after if cursor is None else cursor):
                return False
            pages = _write(work, step)
            if stretch.kind == Kind.READ:
                _look_for_strays(work, pages, after, stretch.until if cursor is None else cursor)
            if cursor is None:
                _end(work, stretch)
        if stretch.kind == Kind.READ:
            work.on_progress(work.tally.read - before)
        if cursor is None:
            return True
        if work.budget.spent:
            return False
        if not work.budget.is_request and not stretch.steps % 5:
            pending_changes.apply_few(work)  # A long job must not hold up editors' changes.


def _write(work: Work, step: Step) -> int:
    """Store what a step read, and return how many pages that was."""
    work.tally.read += step.skimmed
    # In the order of their keys, since the earlier of two rows owns a URL.
    for glance in step.plain:
        if first_build.store(work, glance):
            work.tally.read += len(glance.keys)
        else:
            write(work, first_build.rows_of(work, glance), fence=False)
    write(work, step.rows, fence=False)
    plain = sum(len(glance.keys) for glance in step.plain)
    return step.skimmed + plain + sum(len(row.pages) for row in step.rows)


def _read(work: Work, stretch: Stretch) -> Step:
    """Read batches for a moment. Each step costs a dozen queries, however few its rows."""
    brief = work.budget.is_request or locks_out_editors()
    moment = Budget(0 if brief else min(_STEP_SECONDS, work.budget.left))
    step = _read_batch(work, stretch.after, stretch.until)
    while isinstance(step.cursor, str) and not step.rows and not moment.spent:
        more = _read_batch(work, step.cursor, stretch.until)
        step = Step(more.rows, more.cursor, step.skimmed + more.skimmed, step.plain + more.plain)
    return step


def _read_batch(work: Work, after: str | None, until: str | None) -> Step:
    if comparison.suits(work):
        with suppress(ProviderError):  # An ordinary read tells which row is at fault.
            glance = work.rows.glance_after(after, until)
            if work.section.whole:
                wrong = comparison.differing(work, glance)
                return Step(_repair(work, wrong), glance.cursor, len(set(glance.keys) - wrong))
            if first_build.is_plain(work, glance):
                return Step([], glance.cursor, plain=(glance,))
            return Step(first_build.rows_of(work, glance), glance.cursor)
    return Step(*work.rows.read_after(after, until, work.budget))


def _look_for_strays(work: Work, pages: int, after: Any, until: Any) -> None:
    """Call for a sweep if a range of integer keys has other entries than those of its pages."""
    if not (work.rows.has_integer_keys and _has_history(work.section)):
        return
    entries = work.entries.exclude(state=State.GONE)
    for lookup, bound in (("source_number__gt", after), ("source_number__lte", until)):
        if bound is not None:
            entries = entries.filter(**{lookup: int(bound)})
    if entries[: pages + 1].count() != pages:
        Stretch.objects.get_or_create(section=work.section, kind=Kind.SWEEP, steps=0)


def _has_history(section: Section) -> bool:
    """A first sync leaves nothing to sweep, unless it was begun anew because of some doubt."""
    return bool(section.whole or section.synced_at or section.job_doubt)


def _find(work: Work, stretch: Stretch) -> Step:
    batch, cursor = work.rows.keys_after(stretch.after, stretch.until)
    known = work.entries.filter(among("source_number", [keys.to_number(key) for key in batch]))
    stored = set(known.exclude(state=State.GONE).values_list("source_key", "language"))
    if len(work.rows.languages) > 1:
        visible = work.rows.visible(batch)
    else:
        visible = {(key, work.rows.languages[0]) for key in batch}
    return Step(_repair(work, {key for key, _ in visible - stored}), cursor)


def _sweep(work: Work, stretch: Stretch) -> Step:
    entries = work.entries.order_by("source_number")
    if stretch.after is not None:
        entries = entries.filter(source_number__gt=stretch.after)
    columns = ("source_number", "source_key", "language", "state")
    batch = list(entries.values_list(*columns)[:BATCH])
    cursor = batch[-1][0] if len(batch) == BATCH else None
    if cursor is not None:  # The last row may have more entries.
        batch += work.entries.filter(source_number=cursor).values_list(*columns)
    stored = {(key, language) for _, key, language, state in batch if state != State.GONE}
    visible = work.rows.visible({key for key, _ in stored})
    return Step(_repair(work, {key for key, _ in stored - visible}), cursor)


def _repair(work: Work, wrong: set[str]) -> list[Row]:
    """Read the rows that keys alone show to be wrong, and queue those that time is short for."""
    rows = work.rows.read(sorted(wrong, key=keys.to_number), work.budget) if wrong else []
    pending_changes.defer(work, wrong - {row.key for row in rows})
    return rows


def _end(work: Work, stretch: Stretch) -> None:
    section = work.section
    Stretch.objects.filter(pk=stretch.pk).delete()
    if Stretch.objects.filter(section=section).exists():
        return
    swept = stretch.kind == Kind.SWEEP or (stretch.kind == Kind.READ and work.rows.has_integer_keys)
    if not swept and _has_history(section):
        Stretch.objects.create(section=section, kind=Kind.SWEEP)
    elif section.job == Job.SYNC:
        finish_sync(work, section.job_doubt)
    else:
        work.save(job=Job.NONE, scanned_at=now())


def finish_sync(work: Work, doubt: int) -> None:
    """Record, under the lock, that every page was read after `doubt` was raised."""
    section = work.section
    first = not section.whole
    work.save(job=Job.NONE, settled=max(section.settled, doubt), synced_at=now(), scanned_at=now())
    if first or len(section.latest) != (work.provider.latest if work.provider else 0):
        rank_latest(work)
    if first:
        work.save(whole=True)
        expire_indexes([section.site_id])
        rivals = Section.objects.filter(site_id=section.site_id, whole=True)
        names = rivals.values_list("provider", flat=True)
        if any(registry.outranks(section.provider, name) for name in names):
            duplicates = work.entries.filter(state=State.DUPLICATE).select_related("section")
            call_back(work, duplicates)
