"""Makes the index of a small site exact, by looking at all of its rows before it is served.

It does what a scan does, but at once and with no cursor, so it writes nothing unless a page has
changed. Sections are taken smallest first, so a large site's small providers are exact too. If one
turns out to hold too much, as after a `bulk_create()` of a million rows, its scan is made due.
"""

from datetime import datetime, timedelta
from typing import Any

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import counts
from django_xmlsitemap.catalog.jobs import guests, plain_sync, turns
from django_xmlsitemap.catalog.jobs.configuration import SCAN_EVERY
from django_xmlsitemap.catalog.jobs.reconcile import Trust, reconcile_all, stored_digests
from django_xmlsitemap.catalog.jobs.scheduler import (
    JobKind,
    catch_up,
    recording_failures,
    sections,
)
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.db.connections import update_if_free
from django_xmlsitemap.models import Section, SiteMap, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import Site

MOST_URLS = 10_000
_SCAN_AT_MOST_EVERY = timedelta(minutes=1)


def refresh(site: Site, budget: Budget, kinds: JobKind = JobKind.ALL) -> SiteMap:
    """Do a site's due work, look at its small sections, and return its map."""
    began = now()
    guests.look_for(site, budget)
    sitemap = catch_up(site, budget, kinds)
    if sitemap.ready and _look(site, sitemap, budget, began):
        catch_up(site, budget, JobKind.CHANGES | JobKind.SCAN)
    return sitemap


def _look(site: Site, sitemap: SiteMap, budget: Budget, began: datetime) -> bool:
    """Return whether anything was found, since that may have left more work."""
    built: Any = (
        sections()
        .filter(site=sitemap, active=True, is_built=True)
        .annotate(size=counts.size_of_section())
    )
    room, seconds, found = MOST_URLS, 2 * turns.quick_seconds(), False
    for section in sorted(built, key=lambda section: section.size or 0):
        if (room := room - (section.size or 0)) < 0 or budget.spent:
            break
        context, version = SectionContext(site, section, budget), section.version
        is_behind = section.has_changes or not section.is_settled
        is_just_read = not section.job and began < (section.job_started_at or began) <= now()
        if is_just_read or context.is_backing_off or (is_behind and section.error):
            continue
        needed = section.batch_seconds * ((section.size or 0) / BATCH if context.has_model else 1)
        is_quick = needed <= min(seconds, turns.quick_seconds())
        seconds -= needed if is_quick else 0
        with recording_failures(context, set()):
            if context.has_model and (is_quick or not is_behind):
                trust = Trust.COVERED if is_quick else Trust.ANY
                found |= not _look_at_rows(context, Trust.NOTHING if is_behind else trust)
            elif context.provider and is_quick and not section.needs_resync:
                plain_sync.verify(context)
        found |= context.section.version != version
    return found


def _look_at_rows(context: SectionContext, trust: Trust) -> bool:
    """Reconcile all rows and entries. Return False if that is too much, and a scan is made due."""
    context.budget = turns.without_turn(context.budget)
    if (visible := context.model_reader.all_keys(MOST_URLS)) is not None:
        stored = stored_digests(context.entries.exclude(state=State.GONE))
        wanted = [*stored, *sorted(visible - stored.keys(), key=lambda key: (len(key), key))]
        if not reconcile_all(context, wanted, trust, stored):
            context.note_success()
            return True
    section = Section.objects.filter(pk=context.section.pk)
    if visible is None:  # It stays so if most of its rows give no URL.
        section = section.filter(scanned_at__lte=now() - _SCAN_AT_MOST_EVERY)
    return not update_if_free(section, scanned_at=now() - SCAN_EVERY)
