"""Everything that is due, once. `xmlsitemap_run` and the Celery tasks both come here."""

from typing import Any

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.entries import removals
from django_xmlsitemap.catalog.jobs import cleanup, guests, other_sites, turns
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.leases import is_taken
from django_xmlsitemap.health import note_run
from django_xmlsitemap.models import Section
from django_xmlsitemap.sites import get_sites


def update(kinds: JobKind, budget: Budget) -> None:
    """Bring the maps of the sites that have such work up to date."""
    sites = get_sites()
    if JobKind.CHANGES in kinds:
        turns.note_worker()
    first = other_sites.first_to_apply(sites) if JobKind.CHANGES in kinds else None
    if first and not budget.spent:
        # The first site leaves a copy of each change for the others, and few of them have the page.
        catch_up(first, budget, kinds)
        other_sites.drop_unrelated_changes(sites, budget)
    for site in busy_sites([site for site in sites if site is not first], kinds):
        if budget.spent:
            break
        catch_up(site, budget, kinds)
    for site in guests.admit(sites, budget) if JobKind.SYNC in kinds else ():
        catch_up(site, budget, kinds)
    note_run()


def tidy(budget: Budget) -> None:
    """Merge sparse files, and delete what has grown old."""
    cleanup.tidy(get_sites(), budget)
    removals.prune()
    hooks.tidy(budget)


def do_job(name: str, budget: Budget, **options: Any) -> list[str]:
    """Do a feature's job, unless the feature is off. Return what failed."""
    feature, job = hooks.all_jobs()[name]
    if not feature.is_on() or (job.waits_for and not is_taken(job.waits_for)):
        return []
    return list(feature.load(job.function)(budget, **options) or ())


def run(budget: Budget | None = None) -> list[str]:
    """Do all that is due, and return what failed. The maps are updated whatever the budget."""
    budget, failures = budget or Budget(), []
    update(JobKind.ALL, Budget())
    jobs = {name: job for name, (feature, job) in hooks.all_jobs().items() if feature.is_on()}
    included = {job.includes for job in jobs.values()}
    for name, job in jobs.items():
        if job.minutes and name not in included:
            failures += do_job(name, budget.at_most(job.longest))
    tidy(budget)
    failed = Section.objects.filter(active=True).exclude(error="")
    return failures + [
        f"{provider} on {site}: {error}"
        for site, provider, error in failed.values_list("site__name", "provider", "error")
    ]
