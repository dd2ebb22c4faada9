"""Syncs a plain Provider. Its `urls()` can only be read from the start, so this cannot be resumed.

One process at a time does it, under a lease. Each batch renews the lease under the catalog lock,
so a process that has lost its lease writes nothing more, and an older read never overwrites a
newer one.
"""

import time
from datetime import timedelta
from functools import partial

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.writer import write
from django_xmlsitemap.catalog.jobs import dependencies, repairs, sync_warnings
from django_xmlsitemap.catalog.jobs.model_sync import finish_sync
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.catalog.readers.plain import PlainReader
from django_xmlsitemap.db.bulk import BATCH, stream
from django_xmlsitemap.db.connections import update_if_free
from django_xmlsitemap.db.leases import LeaseLock, is_taken
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Section, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import registry

# Seconds between the tries of a process that waits for another's sync.
POLL = 0.05
# Seconds that a worker may go between batches before it is taken for dead. A provider that is
# known to be slow gets twice its last time, or each worker would lose the lease to the next.
_LEASE = 60.0
_RETRY_SLOW = timedelta(minutes=10)
# A request that had less of its budget than this proves nothing by running out.
_FAIR_SHARE = 0.7


def is_too_slow(context: SectionContext) -> bool:
    """Say whether a request should not even try, as one lately failed to finish."""
    section = context.section
    return bool(
        context.budget.is_request
        and section.read_seconds >= context.budget.seconds
        and section.job_started_at
        and now() < section.job_started_at + _RETRY_SLOW
    )


def run(context: SectionContext) -> bool:
    """Read the whole provider. Return False if time ran out or another process is reading it."""
    name, budget = f"sync {context.section.pk}", context.budget
    had, began = budget.left, time.monotonic()
    if is_too_slow(context) or is_taken(name):
        return False
    with context.locked() as section:
        lease = LeaseLock(name, min(max(had, 1), max(_LEASE, 2 * section.read_seconds)))
        if not lease:
            return False
        context.save(
            job=Section.Job.NONE,
            job_resync=section.resync_requested,
            job_started_at=now(),
            job_warnings=None,
        )
    with lease:
        try:
            _read_all(context, lease, began)
        except NotReadyError:
            seconds = max(time.monotonic() - began, section.read_seconds)
            if budget.spent and had >= budget.seconds * _FAIR_SHARE:
                seconds = max(seconds, budget.seconds)
            update_if_free(Section.objects.filter(pk=section.pk), read_seconds=seconds)
            return False
    return True


def _read_all(context: SectionContext, lease: LeaseLock, began: float) -> None:
    def store(rows: list[Row], *, is_last: bool = False) -> None:
        context.tie_sites(reader)
        with context.locked():
            if not lease.renew():
                raise NotReadyError("Another process has taken over this sync.")
            write(
                context, rows, by_sync=True, on_edits=partial(repairs.note, context, reader.queries)
            )
            if is_last:
                sync_warnings.note(context, dependencies.findings(reader))
                context.save(job_seconds=time.monotonic() - began)
                finish_sync(context)

    seen: set[int] = set()
    provider = registry.require(context.section.provider)
    reader = PlainReader(provider, context.site, in_request=context.budget.is_request)
    for rows in reader.batches(seen, context.budget):
        store(rows)
        context.on_progress(len(rows))
    live = context.entries.exclude(state=State.GONE)
    stored = stream(live, "source_number", "source_key", by="source_number")
    gone = [key for number, key in stored if number not in seen]
    for start in range(0, len(gone), BATCH):
        store([Row(key, []) for key in dict.fromkeys(gone[start : start + BATCH])])
    store([], is_last=True)
