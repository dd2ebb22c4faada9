"""Reads a plain Provider from start to end, which cannot be resumed."""

import time
from datetime import timedelta

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.writer import write
from django_xmlsitemap.catalog.jobs.model_sync import finish_sync
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Section, State
from django_xmlsitemap.models.base import now

# How long a worker may go between batches before it is taken for dead.
_CLAIM = 60.0
_RETRY_SLOW = timedelta(minutes=10)
# A request that had less of its budget than this proves nothing by running out.
_FAIR_SHARE = 0.7


class _OvertakenError(Exception):
    """A later reading has begun to write."""


def is_too_slow(context: SectionContext) -> bool:
    """Say whether a request should not even try, as one lately failed to finish."""
    section = context.section
    return bool(
        context.budget.is_request
        and section.read_seconds >= context.budget.seconds
        and section.job_started_at
        and now() < section.job_started_at + _RETRY_SLOW
    )


def reread(context: SectionContext, *, insist: bool = False) -> bool:
    """Read the whole provider. Return False if time ran out or another process is reading it."""
    had = context.budget.left
    began = time.monotonic()
    claim = timedelta(seconds=min(max(had, 1), _CLAIM))
    with context.locked() as section:
        claimed = section.claimed_until and section.claimed_until > now()
        if not insist and (claimed or is_too_slow(context)):
            return False
        ticket, resync_requested = section.last_ticket + 1, section.resync_requested
        context.save(last_ticket=ticket, claimed_until=now() + claim, job_started_at=now())

    def store(rows: list[Row]) -> None:
        with context.locked() as section:
            if section.writing_ticket > ticket:
                raise _OvertakenError
            context.save(writing_ticket=ticket, claimed_until=now() + claim)
            write(context, rows, fence=False)

    mine = Section.objects.filter(pk=section.pk, last_ticket=ticket)
    try:
        seen: set[int] = set()
        for rows in context.plain_reader.batches(seen, context.budget):
            store(rows)
            context.on_progress(len(rows))
        # This also stops any earlier reading that has not written yet.
        store([])
        live = context.entries.exclude(state=State.GONE).values_list("source_number", "source_key")
        gone = [key for number, key in live.iterator() if number not in seen]
        for start in range(0, len(gone), BATCH):
            store([Row(key, []) for key in dict.fromkeys(gone[start : start + BATCH])])
        with context.locked():
            finish_sync(context, resync_requested)
            context.save(read_seconds=time.monotonic() - began)
    except _OvertakenError:
        return False
    except NotReadyError:
        if had >= context.budget.seconds * _FAIR_SHARE:
            mine.update(read_seconds=max(time.monotonic() - began, context.budget.seconds))
        return False
    finally:
        mine.update(claimed_until=None)
    return True
