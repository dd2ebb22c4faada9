"""Syncs and scans of a ModelProvider, in steps whose progress is kept.

A sync reads every visible row. A scan compares keys alone, to find rows that entered without a
signal. Either ends with a sweep of the entries, for rows that left, unless a sync's counts show
that none did.

What is left to do is stored as `KeyRange` rows, such as "read the keys after 41,000". A step moves
that cursor in the transaction that stores its rows, and only if nobody has moved it meanwhile. So
any number of processes may try the same step, and a killed one leaves nothing to clean up.

A Celery worker keeps the next 20,000 keys of a large sync, and sends a task for the rest. The next
worker does the same, so one message at most is waiting, and any idle worker can join.
"""

import logging
import time
from functools import partial
from typing import Any

from django_xmlsitemap.catalog.context import EVERY_ROW, SectionContext
from django_xmlsitemap.catalog.entries import purges
from django_xmlsitemap.catalog.entries.duplicates import queue_reread
from django_xmlsitemap.catalog.entries.files import expire_indexes
from django_xmlsitemap.catalog.entries.writer import rank_latest
from django_xmlsitemap.catalog.jobs import pending_changes, repairs, sync_steps, sync_warnings
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.models import KeyRange, Section, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.errors import raise_if_interrupted

logger = logging.getLogger("django_xmlsitemap")

Job = Section.Job
Kind = KeyRange.Kind

# The rows that a worker keeps when it hands a sync on: a few seconds' work.
_RANGE = 20_000


def start(context: SectionContext, job: Job) -> None:
    """Begin a job, under the lock, in place of any other."""
    KeyRange.objects.filter(section=context.section).delete()
    resync = context.section.resync_requested
    context.save(job=job, job_resync=resync, job_started_at=now(), job_seconds=0, job_warnings=None)
    KeyRange.objects.create(
        section=context.section, kind=Kind.READ if job == Job.SYNC else Kind.FIND
    )


def advance(context: SectionContext, *, insist: bool = False) -> bool:
    """Work on the job, and return whether it ended.

    Ranges that another process is advancing are left to it, unless we `insist`.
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
    """Work on a range that another worker enqueued, and return whether the job ended.

    Once nothing is left to enqueue, do what remains: the ranges of lost workers, and the sweep.
    """
    _enqueue_rest(context, key_range)
    _follow(context, key_range)
    return not (context.budget.enqueue_range and _is_open(context)) and advance(context)


def _is_open(context: SectionContext) -> bool:
    """Say whether the last range of keys is still to be read, so that its worker ends the job."""
    return KeyRange.objects.filter(section=context.section, kind=Kind.READ, until=None).exists()


def _enqueue_rest(context: SectionContext, key_range: KeyRange) -> bool:
    """Shorten an open range, if another worker can be asked to take the rest."""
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
        raise_if_interrupted(error)
        logger.warning("The broker failed, so this worker does the whole sync: %r", error)
        context.budget.enqueue_range = None
        return False
    return True


def _step(key_range: KeyRange, **values: Any) -> bool:
    """Change a range, under the lock, unless another process has done so since it was read."""
    values["steps"] = key_range.steps + 1
    if not KeyRange.objects.filter(pk=key_range.pk, steps=key_range.steps).update(**values):
        return False
    vars(key_range).update(values)
    return True


def _follow(context: SectionContext, key_range: KeyRange) -> bool:
    """Work to the end of a range. Return False if time ran out or another process overtook."""
    while True:
        before, began = context.counts.read, time.monotonic()
        with context.read_then_lock(partial(sync_steps.read, context, key_range)) as step:
            # Queued rows would join the map late, and be announced as news.
            if context.overtaken is EVERY_ROW and not context.section.is_built:
                if context.budget.spent:
                    return False
                continue
            after, cursor = key_range.after, step.cursor
            if not _step(key_range, after=after if cursor is None else cursor):
                return False
            pages = sync_steps.store(context, step)
            context.save(job_seconds=context.section.job_seconds + time.monotonic() - began)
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
            # A long job must not hold up editors' changes.
            pending_changes.apply(context, unless_backlog=True)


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
    """A first sync leaves nothing to sweep, unless a resync made it begin anew."""
    return bool(section.is_built or section.synced_at or section.job_resync)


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
        finish_sync(context)
    else:
        context.save(job=Job.NONE, scanned_at=now())


def finish_sync(context: SectionContext) -> None:
    """Record, under the lock, that every page has been read. A first sync joins the index."""
    section = context.section
    first = not section.is_built
    version = {sync_warnings.CODE_VERSION: repairs.code_version(context.provider)}
    context.save(
        job=Job.NONE,
        read_seconds=section.job_seconds,
        resync_completed=max(section.resync_completed, section.job_resync),
        warnings=(section.job_warnings or {}) | version,
        job_warnings=None,
        synced_at=now(),
        scanned_at=now(),
    )
    if first or len(section.latest) != (context.provider.latest if context.provider else 0):
        rank_latest(context)
    if first:
        context.save(is_built=True)
        expire_indexes([section.site_id])
        purges.note_index(context.site.name)
        rivals = Section.objects.filter(site_id=section.site_id, is_built=True)
        names = rivals.values_list("provider", flat=True)
        if any(registry.outranks(section.provider, name) for name in names):
            duplicates = context.entries.filter(state=State.DUPLICATE).select_related("section")
            queue_reread(context.site.name, duplicates)
