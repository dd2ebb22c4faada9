"""Sending when it is due, and when somebody asks for it."""

from collections.abc import Iterable
from itertools import chain

from django_xmlsitemap import hooks
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.notifications import resume, retry_now, sender
from django_xmlsitemap.features.notifications.models import Submission
from django_xmlsitemap.sites import Site, get_sites


def notify(budget: Budget) -> list[str]:
    """Export, and then send the notifications that are due. Return the export's failures.

    An engine that is told of a change must find it, so a site waits for its export.
    """
    copies = hooks.publish(budget.at_most(budget.left / 2))
    sites = [site for site in get_sites() if all(site.name not in behind for behind, _ in copies)]
    sender.notify(budget, sites=sites)
    resume(sites, budget)
    return [failure for _, failures in copies for failure in failures]


def send_now(sites: Iterable[Site], budget: Budget) -> list[Submission]:
    """Send all that these sites have waiting, whenever it is due. Return the submissions made."""
    sites = list(sites)
    retry_now(sites)
    return [*sender.notify(budget, sites=sites, force=True), *chain(*resume(sites, budget))]
