"""Reads every page again now, whether or not that is due."""

from collections.abc import Callable, Iterator, Sequence

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.jobs import model_sync, pending_changes, plain_sync
from django_xmlsitemap.catalog.jobs.configuration import configure
from django_xmlsitemap.catalog.jobs.scheduler import Duty, catch_up, reporting
from django_xmlsitemap.db.locks import Budget
from django_xmlsitemap.models import Section, Stretch
from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import get_sites


def sync(
    names: Sequence[str], budget: Budget, on_progress: Callable[[int], object] = lambda rows: None
) -> Iterator[Work]:
    """Sync these providers, or all, and yield the work done on each site's section."""
    wanted = [registry.require(name).name for name in names]
    for site in get_sites():
        sections = Section.objects.filter(site=configure(site, budget), active=True)
        if wanted:
            sections = sections.filter(provider__in=wanted)
        for section in sorted(sections, key=lambda section: section.provider):
            work = Work(site, section, budget)
            work.on_progress = on_progress
            with reporting(work, set()):
                _sync(work)
            yield work
        catch_up(site, budget, Duty.CHANGES)


def take_up(stretch_id: int, budget: Budget) -> None:
    """Go on with a sync that another worker handed on, unless that part is done already."""
    stretches = Stretch.objects.select_related("section__site")
    stretch = stretches.defer("section__site__body").filter(pk=stretch_id).first()
    if stretch and (site := get_sites().get(stretch.section.site.name)):
        work = Work(site, stretch.section, budget)
        with reporting(work, set()):
            if work.by_row and work.section.active and model_sync.take_up(work, stretch):
                work.save(error="")
                catch_up(site, budget, Duty.CHANGES)


def _sync(work: Work) -> None:
    pending_changes.apply_all(work)
    work.tally.read = work.tally.failed = 0
    if work.by_row:
        with work.locked():
            model_sync.start(work, Section.Job.SYNC)
        model_sync.advance(work, insist=True)
    else:
        while not plain_sync.reread(work, insist=True):
            pass
    work.save(error="")
