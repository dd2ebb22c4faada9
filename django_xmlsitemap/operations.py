"""Everything that is due, once. `xmlsitemap_run` and the Celery tasks both come here."""

import time

from django_xmlsitemap.catalog.jobs import cleanup, other_sites, turns
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up, check_files
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.audit.queue import run_queued
from django_xmlsitemap.features.export.exporter import to_storage
from django_xmlsitemap.features.export.folder import Result
from django_xmlsitemap.features.hub import delivery
from django_xmlsitemap.features.notifications import queue, sender
from django_xmlsitemap.features.search_console.job import read_back
from django_xmlsitemap.features.statistics import address_lists, retention
from django_xmlsitemap.health import note_run
from django_xmlsitemap.models import Section
from django_xmlsitemap.sites import get_sites

# In seconds. Beat starts the export and notify tasks at the same moment.
_WAIT_FOR_EXPORT = 30
# In seconds. Google is slow to inspect a URL, and the next run goes on.
_READ_BACK_FOR = 240


def update(kinds: JobKind, budget: Budget) -> None:
    """Bring the maps of the sites that have such work up to date."""
    sites = get_sites()
    if JobKind.CHANGES in kinds:
        turns.note_worker()
    if JobKind.KEYS in kinds:
        check_files(sites, budget)
    first = other_sites.first_to_apply(sites) if JobKind.CHANGES in kinds else None
    if first and not budget.spent:
        # The first site leaves a copy of each change for the others, and few of them have the page.
        catch_up(first, budget, kinds)
        other_sites.drop_unrelated_changes(sites, budget)
    for site in busy_sites([site for site in sites if site is not first], kinds):
        if budget.spent:
            break
        catch_up(site, budget, kinds)
    note_run()


def export() -> None:
    """Bring EXPORT_STORAGE in step."""
    to_storage()


def notify(budget: Budget) -> None:
    """Send the notifications that are due, after exporting what they announce."""
    began = time.monotonic()
    exported = to_storage(wait=_WAIT_FOR_EXPORT) if settings.NOTIFIERS else Result()
    budget.deadline += time.monotonic() - began
    _announce(exported, budget)


def _announce(exported: Result, budget: Budget) -> None:
    """An engine that is told of a change must find it, so a site waits for its export."""
    sites = [site for site in get_sites() if site.name not in exported.behind]
    sender.notify(budget, sites=sites)
    delivery.resume(budget, sites=sites)


def tidy(budget: Budget) -> None:
    """Merge sparse files, prune old rows, and renew the crawlers' address lists."""
    cleanup.tidy(get_sites(), budget)
    queue.prune()
    delivery.prune()
    retention.prune(budget)
    address_lists.refresh_address_lists()


def run() -> list[str]:
    """Do all that is due, and return what failed."""
    budget = Budget()
    update(JobKind.ALL, budget)
    exported = to_storage()
    _announce(exported, budget)
    tidy(budget)
    run_queued()
    read_back(Budget(_READ_BACK_FOR))
    failed = Section.objects.filter(active=True).exclude(error="")
    return exported.failures + [
        f"{provider} on {site}: {error}"
        for site, provider, error in failed.values_list("site__name", "provider", "error")
    ]
