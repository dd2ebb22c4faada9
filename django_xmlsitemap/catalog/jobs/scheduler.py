"""Decides what is due on a site, and does it within a budget.

Requests, commands and Celery tasks all call `catch_up`. Nothing is queued: `due` works out what a
section needs from its stored state, so a call may be lost, repeated or cut short at any point.
"""

import enum
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from django.db import OperationalError
from django.db.models import Exists, OuterRef, Q, QuerySet

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs import (
    maintenance,
    model_sync,
    pending_changes,
    plain_sync,
    turns,
)
from django_xmlsitemap.catalog.jobs.configuration import (
    SCAN_EVERY,
    configuration,
    configure,
    is_due_to_retire,
    maps,
)
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import timed_out, update_if_free
from django_xmlsitemap.exceptions import NotReadyError, ProviderError
from django_xmlsitemap.models import Entry, PendingChange, Section, SiteMap
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import Site

logger = logging.getLogger("django_xmlsitemap")

# A sync may release a URL that another provider must then claim, and so on.
_ROUNDS = 4
Job = Section.Job


class JobKind(enum.Flag):
    """The kinds of work that can be due."""

    CHANGES = enum.auto()
    SYNC = enum.auto()
    SCAN = enum.auto()
    HINTS = enum.auto()
    ALL = CHANGES | SYNC | SCAN | HINTS


def sections() -> QuerySet[Section]:
    """Return the sections that have URLs or may get some, with what is waiting for each."""
    changes = PendingChange.objects.filter(
        Q(site="") | Q(site=OuterRef("site__name")), provider=OuterRef("provider")
    )
    reviews = Entry.objects.filter(section=OuterRef("pk"), review_at__lte=now())
    return Section.objects.annotate(
        has_changes=Exists(changes), has_reviews=Exists(reviews)
    ).order_by("provider")


def due(section: Section) -> JobKind:
    """Return the work that is due for one of `sections()`."""
    kinds = JobKind.HINTS if section.has_reviews else JobKind(0)  # type: ignore[attr-defined]
    if not section.active:
        if is_due_to_retire(section):
            return JobKind.CHANGES
        return JobKind(0) if section.deactivated_at else kinds
    if section.has_changes or section.needs_resync:  # type: ignore[attr-defined]
        kinds |= JobKind.CHANGES
    job = section.job or job_due(section)
    return kinds | {Job.SYNC: JobKind.SYNC, Job.SCAN: JobKind.SCAN}.get(Job(job), JobKind(0))


def job_due(section: Section) -> Job:
    """Return the job that a section needs, whether or not one is running."""
    provider = registry.get(section.provider)
    if provider is None:
        return Job.NONE
    every = settings.SYNC_EVERY if provider.sync_every is None else provider.sync_every
    synced_at, scanned_at = section.synced_at, section.scanned_at
    if not (section.is_built and synced_at and scanned_at) or section.needs_resync:
        return Job.SYNC
    if synced_at + every <= now() or (section.sync_due_at and section.sync_due_at <= now()):
        return Job.SYNC
    if issubclass(provider, ModelProvider) and scanned_at + SCAN_EVERY <= now():
        return Job.SCAN
    return Job.NONE


def busy_sites(sites: Iterable[Site], kinds: JobKind) -> list[Site]:
    """Return the sites that have work due, in a number of queries that does not grow with them."""
    stored = {
        name: rest for name, *rest in maps().values_list("name", "pk", "configuration", "ready")
    }
    busy = {section.site_id for section in sections() if due(section) & kinds}
    return [
        site
        for site in sites
        if (row := stored.get(site.name)) is None
        or row[0] in busy
        or row[1:] != [configuration(site), True]
    ]


def catch_up(
    site: Site, budget: Budget, kinds: JobKind = JobKind.ALL, *, quick_only: bool = False
) -> SiteMap:
    """Do a site's due work until the budget is spent, and return its map."""
    sitemap = configure(site, budget)
    state = list(sections().filter(site_id=sitemap.pk))
    if any(due(section) & kinds for section in state):
        with nullcontext(False) if quick_only else turns.turn(budget) as has_turn:
            state = _run_due(site, state, budget, kinds, has_turn=has_turn)
    if not sitemap.ready and all(section.is_built for section in state if section.active):
        sitemap.ready = True
        update_if_free(maps().filter(pk=sitemap.pk), ready=True)
    return sitemap


def _run_due(
    site: Site, state: list[Section], budget: Budget, kinds: JobKind, *, has_turn: bool
) -> list[Section]:
    failed: set[int] = set()
    for _ in range(_ROUNDS):
        todo = [(SectionContext(site, s, budget), d) for s in state if (d := due(s) & kinds)]
        todo = [(context, wanted) for context, wanted in todo if not context.is_backing_off]
        _run_step(partial(_apply_changes, has_turn=has_turn), todo, failed)
        jobs = todo if has_turn else [job for job in todo if not turns.is_long(job[0].section)]
        for_jobs = budget if has_turn else budget.at_most(turns.quick_seconds())
        for context, _ in jobs:
            context.budget = for_jobs
            if not budget.is_request:
                context.on_progress = lambda rows: turns.note_worker()
        # Most urgent first.
        for step in (_sync_if_needed, _advance_job, _review):
            _run_step(step, jobs, failed)
        for context, _ in todo:
            if context.section.error and context.section.pk not in failed and context.counts.read:
                context.set_error("")
        state = list(sections().filter(site_id=state[0].site_id))
        kinds &= JobKind.CHANGES
        if budget.spent or not any(s.has_changes for s in state if s.active):  # type: ignore[attr-defined]
            break
    return state


def _run_step(
    step: Callable[[SectionContext, JobKind], object],
    todo: list[tuple[SectionContext, JobKind]],
    failed: set[int],
) -> None:
    for context, wanted in todo:
        # However small the budget, a request makes some progress.
        fresh = not any(other.counts.read for other, _ in todo)
        if context.section.pk not in failed and (fresh or not context.budget.spent):
            with recording_failures(context, failed):
                step(context, wanted)


@contextmanager
def recording_failures(context: SectionContext, failed: set[int]) -> Iterator[None]:
    """Record a provider's failure on its section, and let the other sections go on."""
    try:
        yield
    except NotReadyError:
        failed.add(context.section.pk)
    except OperationalError as error:
        # Waiting too long for the lock is one more way for a request to run out of time.
        if not (context.budget.is_request and timed_out(error)):
            raise
        failed.add(context.section.pk)
    except ProviderError as error:
        logger.exception("The sitemap provider %s failed.", context.section.provider)
        failed.add(context.section.pk)
        context.set_error(str(error))


def _apply_changes(context: SectionContext, kinds: JobKind, *, has_turn: bool) -> None:
    if not context.section.active:
        if has_turn and is_due_to_retire(context.section):
            maintenance.retire(context)
    elif context.section.has_changes:  # type: ignore[attr-defined]
        with context.spending(context.budget if has_turn else turns.without_turn(context.budget)):
            pending_changes.apply(context, unless_backlog=not has_turn)


def _sync_if_needed(context: SectionContext, kinds: JobKind) -> None:
    """Advance a sync that is owed to a change, or to a provider being new."""
    section = context.section
    owed = section.needs_resync or (not section.is_built and JobKind.SYNC in kinds)
    # A sync that began before the resync was requested must be followed by another.
    if (
        section.active
        and owed
        and _run_job(context)
        and context.section.needs_resync
        and not context.budget.spent
    ):
        _run_job(context)


def _advance_job(context: SectionContext, kinds: JobKind) -> None:
    section = context.section
    if section.active and section.is_built and not section.needs_resync:
        job = section.job or job_due(section)
        if job == Job.SCAN and JobKind.SCAN in kinds:
            _run_job(context)
        elif job == Job.SYNC and JobKind.SYNC in kinds and _run_job(context):
            maintenance.merge(context)  # A site with no cron job has nothing else to do it.


def _run_job(context: SectionContext) -> bool:
    if not context.has_model:
        done = job_due(context.reload()) == Job.NONE or plain_sync.run(context)
    elif context.budget.is_request:
        # Workers share a job out. Requests would only read the same rows side by side.
        with turns.request_lease(f"sync {context.section.pk}", context.budget) as lease:
            done = bool(lease) and _run_model_job(context)
    else:
        done = _run_model_job(context)
    if done and context.section.error:
        context.set_error("")
    return done


def _run_model_job(context: SectionContext) -> bool:
    with context.locked() as section:
        job = job_due(section)
        if job and section.job not in (job, Job.SYNC):
            model_sync.start(context, job)
    return model_sync.advance(context)


def _review(context: SectionContext, kinds: JobKind) -> None:
    if JobKind.HINTS in kinds:
        maintenance.review(context)
