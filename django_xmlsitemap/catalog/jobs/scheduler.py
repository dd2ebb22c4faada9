"""Catch up within a budget: the one operation behind requests, commands and tasks."""

import enum
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import Any

from django.db import OperationalError
from django.db.models import Exists, OuterRef, Q, QuerySet

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.entries.files import files_without_bodies
from django_xmlsitemap.catalog.jobs import (
    maintenance,
    model_sync,
    pending_changes,
    plain_sync,
    verification,
)
from django_xmlsitemap.catalog.jobs.configuration import configuration, configure, maps
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.connections import timed_out
from django_xmlsitemap.db.locks import Budget, Claim
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.exceptions import NotReadyError, ProviderError
from django_xmlsitemap.models import Entry, PendingChange, Section, SiteMap, SitemapFile
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import Site, Sites

logger = logging.getLogger("django_xmlsitemap")

SCAN_EVERY = timedelta(minutes=10)
# Files are checked before they are served. Checking some ahead keeps a small site's index exact.
_CHECKS_BY_REQUEST, _CHECKS_BY_WORKER = 3, 100
# A sync may release a URL that another provider must then claim, and so on.
_ROUNDS = 4
Job = Section.Job


class Duty(enum.Flag):
    """The kinds of work that can be due."""

    CHANGES = enum.auto()
    SYNC = enum.auto()
    KEYS = enum.auto()
    HINTS = enum.auto()
    ALL = CHANGES | SYNC | KEYS | HINTS


def sections(at: Any = None) -> QuerySet[Section]:
    """Return the sections that have URLs or may get some, with what is waiting for each."""
    changes = PendingChange.objects.filter(
        Q(site="") | Q(site=OuterRef("site__name")), provider=OuterRef("provider")
    )
    reviews = Entry.objects.filter(section=OuterRef("pk"), review_at__lte=at or now())
    return Section.objects.annotate(
        has_changes=Exists(changes), has_reviews=Exists(reviews)
    ).order_by("provider")


_sections_of = Prepared(Section, lambda site, at: sections(at).filter(site_id=site))


def due(section: Section) -> Duty:
    """Return the work that is due for one of `sections()`."""
    duties = Duty.HINTS if section.has_reviews else Duty(0)  # type: ignore[attr-defined]
    if not section.active:
        return duties | (Duty.CHANGES if section.whole else Duty(0))
    if section.has_changes or section.in_doubt:  # type: ignore[attr-defined]
        duties |= Duty.CHANGES
    job = section.job or job_due(section)
    return duties | {Job.SYNC: Duty.SYNC, Job.SCAN: Duty.KEYS}.get(Job(job), Duty(0))


def job_due(section: Section) -> Job:
    """Return the job that a section needs, whether or not one is running."""
    provider = registry.get(section.provider)
    if provider is None:
        return Job.NONE
    every = settings.SYNC_EVERY if provider.sync_every is None else provider.sync_every
    synced_at, scanned_at = section.synced_at, section.scanned_at
    if not (section.whole and synced_at and scanned_at) or section.in_doubt:
        return Job.SYNC
    if synced_at + every <= now():
        return Job.SYNC
    if issubclass(provider, ModelProvider) and scanned_at + SCAN_EVERY <= now():
        return Job.SCAN
    return Job.NONE


def busy_sites(sites: Sites, duties: Duty) -> list[Site]:
    """Return the sites that have work due, in a number of queries that does not grow with them."""
    stored = {
        name: rest for name, *rest in maps().values_list("name", "pk", "configuration", "ready")
    }
    busy = {section.site_id for section in sections() if due(section) & duties}
    return [
        site
        for site in sites
        if (row := stored.get(site.name)) is None
        or row[0] in busy
        or row[1:] != [configuration(site), True]
    ]


def catch_up(site: Site, budget: Budget, duties: Duty = Duty.ALL) -> SiteMap:
    """Do a site's due work until the budget is spent, and return its map."""
    sitemap = configure(site, budget)
    state = _sections_of(site=sitemap.pk, at=now())
    if any(due(section) & duties for section in state):
        turn = Claim(f"request {site.name}", budget.seconds + 1) if budget.is_request else None
        with nullcontext() if turn is None else turn:
            # Every request applies pending changes, but long work is for one at a time.
            long_work = turn is None or bool(turn)
            if long_work or sitemap.ready:
                state = _work(site, state, budget, duties, long_work=long_work)
    if not sitemap.ready and all(section.whole for section in state if section.active):
        sitemap.ready = True
        maps().filter(pk=sitemap.pk).update(ready=True)
    return sitemap


def _work(
    site: Site, state: list[Section], budget: Budget, duties: Duty, *, long_work: bool
) -> list[Section]:
    # Most urgent first.
    steps: list[Callable[[Work, Duty], object]] = [_apply_changes]
    if long_work:
        steps += [_sync_if_needed, _advance_job, _review]
    failed: set[int] = set()
    for _ in range(_ROUNDS):
        todo = [(Work(site, s, budget), d) for s in state if (d := due(s) & duties)]
        for step in steps:
            for work, wanted in todo:
                # However small the budget, a request makes some progress.
                fresh = not any(other.tally.read for other, _ in todo)
                if work.section.pk not in failed and (fresh or not budget.spent):
                    with reporting(work, failed):
                        step(work, wanted)
        for work, _ in todo:
            if work.section.error and work.section.pk not in failed and work.tally.read:
                work.save(error="")
        state = _sections_of(site=state[0].site_id, at=now())
        duties &= Duty.CHANGES
        if budget.spent or not any(s.has_changes for s in state if s.active):  # type: ignore[attr-defined]
            break
    return state


@contextmanager
def reporting(work: Work, failed: set[int]) -> Iterator[None]:
    """Record a provider's failure on its section, and let the other sections go on."""
    try:
        yield
    except NotReadyError:
        failed.add(work.section.pk)
    except OperationalError as error:
        # Waiting too long for the lock is one more way for a request to run out of time.
        if not (work.budget.is_request and timed_out(error)):
            raise
        failed.add(work.section.pk)
    except ProviderError as error:
        logger.exception("The sitemap provider %s failed.", work.section.provider)
        failed.add(work.section.pk)
        work.save(error=str(error))


def _apply_changes(work: Work, duties: Duty) -> None:
    if not work.section.active:
        if work.section.whole:
            maintenance.retire(work)
    elif work.section.has_changes:  # type: ignore[attr-defined]
        pending_changes.apply_all(work)


def _sync_if_needed(work: Work, duties: Duty) -> None:
    """Advance a sync that is owed to a change, or to a provider being new."""
    section = work.section
    owed = section.in_doubt or (not section.whole and Duty.SYNC in duties)
    # A sync that began before the doubt arose must be followed by another.
    if (
        section.active
        and owed
        and _run_job(work)
        and work.section.in_doubt
        and not work.budget.spent
    ):
        _run_job(work)


def _advance_job(work: Work, duties: Duty) -> None:
    section = work.section
    if section.active and section.whole and not section.in_doubt:
        job = section.job or job_due(section)
        if (job == Job.SYNC and Duty.SYNC in duties) or (job == Job.SCAN and Duty.KEYS in duties):
            _run_job(work)


def _run_job(work: Work) -> bool:
    if not work.by_row:
        done = job_due(work.reload()) == Job.NONE or plain_sync.reread(work)
    else:
        with work.locked() as section:
            job = job_due(section)
            if job and section.job not in (job, Job.SYNC):
                model_sync.start(work, job)
        done = model_sync.advance(work)
    if done and work.section.error:
        work.save(error="")
    return done


def _review(work: Work, duties: Duty) -> None:
    if Duty.HINTS in duties:
        maintenance.review(work)


_overdue_providers = Prepared(
    Section,
    lambda site, since: Section.objects.filter(
        Exists(SitemapFile.objects.filter(verification.overdue(since), section=OuterRef("pk"))),
        site_id=site,
    ).values_list("provider"),
)


def check_files(sites: Sites, budget: Budget, sitemap: SiteMap | None = None) -> None:
    """Check the keys of the files that have waited longest, on one site or on all."""
    by_row = [p.name for p in registry.providers() if issubclass(p, ModelProvider)]
    if sitemap:
        waiting = _overdue_providers.tuples(site=sitemap.pk, since=verification.verified_since())
        if not any(name in by_row for (name,) in waiting):
            return
    files: QuerySet[SitemapFile] = files_without_bodies().filter(
        verification.overdue(),
        section__provider__in=by_row,
        section__active=True,
        section__whole=True,
    )
    if sitemap:
        files = files.filter(section__site=sitemap)
    count = _CHECKS_BY_REQUEST if budget.is_request else _CHECKS_BY_WORKER
    files = files.select_related("section__site").defer("section__site__body")
    failed: set[int] = set()
    for file in files.order_by("verified_at")[:count]:
        site = sites.get(file.section.site.name)
        if site and not budget.spent and file.section_id not in failed:
            with reporting(work := Work(site, file.section, budget), failed):
                verification.establish(work, file)
