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

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import first_build
from django_xmlsitemap.catalog.entries.duplicates import queue_reread
from django_xmlsitemap.catalog.entries.files import expire_indexes
from django_xmlsitemap.catalog.entries.writer import rank_latest, write
from django_xmlsitemap.catalog.jobs import comparison, pending_changes
from django_xmlsitemap.catalog.readers.model import RowSummaries
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.db.bulk import BATCH, among
from django_xmlsitemap.db.locks import Budget, has_single_writer
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import KeyRange, Section, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import keys, registry

logger = logging.getLogger("django_xmlsitemap")

Job = Section.Job
Kind = KeyRange.Kind
_STEP_SECONDS = 0.12
# The rows that a worker keeps when it hands a sync on: a few seconds' work.
_RANGE = 20_000


class Step(NamedTuple):
    """The rows that a step read, and the cursor after it: None at the end of the stretch."""

    rows: list[Row]
    cursor: str | int | None
    # How many more rows it found to be unchanged.
    unchanged: int = 0
    # The rows of a first build that come before those, by column.
    plain: tuple[RowSummaries, ...] = ()


def start(context: SectionContext, job: Job) -> None:
    """Begin a job, under the lock, in place of any other."""
    KeyRange.objects.filter(section=context.section).delete()
    context.save(job=job, job_resync=context.section.resync_requested, job_started_at=now())
    KeyRange.objects.create(
        section=context.section, kind=Kind.READ if job == Job.SYNC else Kind.FIND
    )


def advance(context: SectionContext, *, insist: bool = False) -> bool:
    """Work on the job, and return whether it ended.

    Stretches that another process is advancing are left to it, unless we `insist`.
    """
    taken: list[int] = []
    # By kind, a sweep comes last.
    key_ranges = KeyRange.objects.filter(section=context.section).order_by("kind", "pk")
    while key_range := key_ranges.exclude(pk__in=taken).first():
        enqueued = _enqueue_rest(context, key_range)
        if not _follow(context, key_range) and not insist:
            taken.append(key_range.pk)
        if (enqueued and _is_open(context)) or context.budget.spent:
            break
    return not context.reload().job


def continue_sync(context: SectionContext, key_range: KeyRange) -> bool:
    """Work on a stretch that was handed on, and return whether the job ended.

    Once nothing is left to hand on, do what remains: the ranges of lost workers, and the sweep.
    """
    _enqueue_rest(context, key_range)
    _follow(context, key_range)
    return not (context.budget.enqueue_range and _is_open(context)) and advance(context)


def _is_open(context: SectionContext) -> bool:
    """Say whether the last range of keys is still to be read, so that its worker ends the job."""
    return KeyRange.objects.filter(section=context.section, kind=Kind.READ, until=None).exists()


def _enqueue_rest(context: SectionContext, key_range: KeyRange) -> bool:
    """Shorten a long stretch to one range, if another worker can be asked to take the rest."""
    if (
        not context.budget.enqueue_range
        or key_range.kind != Kind.READ
        or key_range.until is not None
    ):
        return False
    _, bound = context.model_reader.keys_after(key_range.after, None, skip=_RANGE - BATCH)
    if bound is None:
        return False
    with context.locked():
        # A request may have moved the cursor. Should it be past the bound, rows are read twice.
        current = KeyRange.objects.filter(pk=key_range.pk, until__isnull=True).first()
        if current is None:
            return False
        key_range.steps = current.steps
        _step(key_range, after=current.after, until=bound)
        rest = KeyRange.objects.create(section=context.section, kind=Kind.READ, after=bound)
    try:
        context.budget.enqueue_range(rest.pk)
    except Exception as error:  # noqa: BLE001 - each broker has errors of its own
        logger.warning("The broker failed, so this worker does the is_built sync: %r", error)
        context.budget.enqueue_range = None
        return False
    return True


def _step(key_range: KeyRange, **values: Any) -> bool:
    """Change a stretch, under the lock, unless another process has done so since it was read."""
    values["steps"] = key_range.steps + 1
    if not KeyRange.objects.filter(pk=key_range.pk, steps=key_range.steps).update(**values):
        return False
    vars(key_range).update(values)
    return True


def _follow(context: SectionContext, key_range: KeyRange) -> bool:
    """Work to the end of a stretch. Return False if time ran out or another process overtook."""
    read = {Kind.READ: _read, Kind.FIND: _find, Kind.SWEEP: _sweep}[Kind(key_range.kind)]
    while True:
        before = context.counts.read
        with context.read_then_lock(lambda: read(context, key_range)) as step:
            after, cursor = key_range.after, step.cursor
            if not _step(key_range, after=after if cursor is None else cursor):
                return False
            pages = _write(context, step)
            if key_range.kind == Kind.READ:
                _queue_sweep_if_needed(
                    context, pages, after, key_range.until if cursor is None else cursor
                )
            if cursor is None:
                _end(context, key_range)
        if key_range.kind == Kind.READ:
            context.on_progress(context.counts.read - before)
        if cursor is None:
            return True
        if context.budget.spent:
            return False
        if not context.budget.is_request and not key_range.steps % 5:
            pending_changes.apply_few(context)  # A long job must not hold up editors' changes.


def _write(context: SectionContext, step: Step) -> int:
    """Store what a step read, and return how many pages that was."""
    context.counts.read += step.unchanged
    # In the order of their keys, since the earlier of two rows owns a URL.
    for summaries in step.plain:
        if first_build.store(context, summaries):
            context.counts.read += len(summaries.keys)
        else:
            write(context, first_build.rows_of(context, summaries), fence=False)
    write(context, step.rows, fence=False)
    plain = sum(len(summaries.keys) for summaries in step.plain)
    return step.unchanged + plain + sum(len(row.pages) for row in step.rows)


def _read(context: SectionContext, key_range: KeyRange) -> Step:
    """Read batches for a moment. Each step costs a dozen queries, however few its rows."""
    brief = context.budget.is_request or has_single_writer()
    moment = Budget(0 if brief else min(_STEP_SECONDS, context.budget.left))
    step = _read_batch(context, key_range.after, key_range.until)
    while isinstance(step.cursor, str) and not step.rows and not moment.spent:
        more = _read_batch(context, step.cursor, key_range.until)
        step = Step(
            more.rows, more.cursor, step.unchanged + more.unchanged, step.plain + more.plain
        )
    return step


def _read_batch(context: SectionContext, after: str | None, until: str | None) -> Step:
    if comparison.suits(context):
        with suppress(ProviderError):  # An ordinary read tells which row is at fault.
            summaries = context.model_reader.summaries_after(after, until)
            if context.section.is_built:
                wrong = comparison.differing(context, summaries)
                return Step(
                    _repair(context, wrong), summaries.cursor, len(set(summaries.keys) - wrong)
                )
            if first_build.is_plain(context, summaries):
                return Step([], summaries.cursor, plain=(summaries,))
            return Step(first_build.rows_of(context, summaries), summaries.cursor)
    return Step(*context.model_reader.read_after(after, until, context.budget))


def _queue_sweep_if_needed(context: SectionContext, pages: int, after: Any, until: Any) -> None:
    """Call for a sweep if a range of integer keys has other entries than those of its pages."""
    if not (context.model_reader.has_integer_keys and _has_history(context.section)):
        return
    entries = context.entries.exclude(state=State.GONE)
    for lookup, bound in (("source_number__gt", after), ("source_number__lte", until)):
        if bound is not None:
            entries = entries.filter(**{lookup: int(bound)})
    if entries[: pages + 1].count() != pages:
        KeyRange.objects.get_or_create(section=context.section, kind=Kind.SWEEP, steps=0)


def _has_history(section: Section) -> bool:
    """A first sync leaves nothing to sweep, unless it was begun anew because of some doubt."""
    return bool(section.is_built or section.synced_at or section.job_resync)


def _find(context: SectionContext, key_range: KeyRange) -> Step:
    batch, cursor = context.model_reader.keys_after(key_range.after, key_range.until)
    known = context.entries.filter(among("source_number", [keys.to_number(key) for key in batch]))
    stored = set(known.exclude(state=State.GONE).values_list("source_key", "language"))
    if len(context.model_reader.languages) > 1:
        visible = context.model_reader.visible(batch)
    else:
        visible = {(key, context.model_reader.languages[0]) for key in batch}
    return Step(_repair(context, {key for key, _ in visible - stored}), cursor)


def _sweep(context: SectionContext, key_range: KeyRange) -> Step:
    entries = context.entries.order_by("source_number")
    if key_range.after is not None:
        entries = entries.filter(source_number__gt=key_range.after)
    columns = ("source_number", "source_key", "language", "state")
    batch = list(entries.values_list(*columns)[:BATCH])
    cursor = batch[-1][0] if len(batch) == BATCH else None
    if cursor is not None:  # The last row may have more entries.
        batch += context.entries.filter(source_number=cursor).values_list(*columns)
    stored = {(key, language) for _, key, language, state in batch if state != State.GONE}
    visible = context.model_reader.visible({key for key, _ in stored})
    return Step(_repair(context, {key for key, _ in stored - visible}), cursor)


def _repair(context: SectionContext, wrong: set[str]) -> list[Row]:
    """Read the rows that keys alone show to be wrong, and queue those that time is short for."""
    rows = (
        context.model_reader.read(sorted(wrong, key=keys.to_number), context.budget)
        if wrong
        else []
    )
    pending_changes.defer(context, wrong - {row.key for row in rows})
    return rows


def _end(context: SectionContext, key_range: KeyRange) -> None:
    section = context.section
    KeyRange.objects.filter(pk=key_range.pk).delete()
    if KeyRange.objects.filter(section=section).exists():
        return
    swept = key_range.kind == Kind.SWEEP or (
        key_range.kind == Kind.READ and context.model_reader.has_integer_keys
    )
    if not swept and _has_history(section):
        KeyRange.objects.create(section=section, kind=Kind.SWEEP)
    elif section.job == Job.SYNC:
        finish_sync(context, section.job_resync)
    else:
        context.save(job=Job.NONE, scanned_at=now())


def finish_sync(context: SectionContext, resync_requested: int) -> None:
    """Record, under the lock, that every page was read after `doubt` was raised."""
    section = context.section
    first = not section.is_built
    context.save(
        job=Job.NONE,
        resync_completed=max(section.resync_completed, resync_requested),
        synced_at=now(),
        scanned_at=now(),
    )
    if first or len(section.latest) != (context.provider.latest if context.provider else 0):
        rank_latest(context)
    if first:
        context.save(is_built=True)
        expire_indexes([section.site_id])
        rivals = Section.objects.filter(site_id=section.site_id, is_built=True)
        names = rivals.values_list("provider", flat=True)
        if any(registry.outranks(section.provider, name) for name in names):
            duplicates = context.entries.filter(state=State.DUPLICATE).select_related("section")
            queue_reread(context, duplicates)
