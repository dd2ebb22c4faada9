"""What `xmlsitemap_sync` does: reads every page again now, whether or not that is due."""

import time
from collections.abc import Callable, Iterator, Sequence

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs import guests, model_sync, pending_changes, plain_sync
from django_xmlsitemap.catalog.jobs.configuration import configure
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, catch_up, recording_failures
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.models import KeyRange, Section
from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import Site, get_sites


def sync(
    names: Sequence[str],
    budget: Budget,
    on_progress: Callable[[int], object] = lambda rows: None,
    *,
    sites: Sequence[Site] = (),
) -> Iterator[SectionContext]:
    """Sync these providers, or all, and yield the work done on each site's section."""
    wanted = [registry.require(name).name for name in names]
    sites = sites or [*get_sites()]
    for site in sites:
        yield from _sync_site(site, wanted, budget, on_progress)
    for site in guests.admit(sites, budget):
        unbuilt = Section.objects.filter(site__name=site.name, active=True, is_built=False)
        new = [*unbuilt.filter(error="").values_list("provider", flat=True)]
        if new := [name for name in new if name in (wanted or new)]:
            yield from _sync_site(site, new, budget, on_progress)


def _sync_site(
    site: Site, wanted: list[str], budget: Budget, on_progress: Callable[[int], object]
) -> Iterator[SectionContext]:
    sections = Section.objects.filter(site=configure(site, budget), active=True)
    if wanted:
        sections = sections.filter(provider__in=wanted)
    for section in sorted(sections, key=lambda section: section.provider):
        context = SectionContext(site, section, budget)
        context.on_progress = on_progress
        with recording_failures(context, set()):
            _sync(context)
        yield context
    catch_up(site, budget, JobKind.CHANGES)


def continue_sync(key_range_id: int, budget: Budget) -> None:
    """Go on with a sync that another worker enqueued, unless that part is done already."""
    key_ranges = KeyRange.objects.select_related("section__site")
    key_range = key_ranges.defer("section__site__body").filter(pk=key_range_id).first()
    if key_range and (site := get_sites().get(key_range.section.site.name)):
        context = SectionContext(site, key_range.section, budget)
        with recording_failures(context, set()):
            if (
                context.has_model
                and context.section.active
                and model_sync.continue_sync(context, key_range)
            ):
                context.save(error="")
                catch_up(site, budget, JobKind.CHANGES)


def _sync(context: SectionContext) -> None:
    pending_changes.apply(context)
    context.counts.read = context.counts.failed = 0
    if context.has_model:
        with context.locked():
            model_sync.start(context, Section.Job.SYNC)
        model_sync.advance(context, insist=True)
    else:
        # Another process may be reading it. That read began too early to count as ours.
        while not plain_sync.run(context):
            time.sleep(plain_sync.POLL)
            context.reload()
    context.save(error="")
