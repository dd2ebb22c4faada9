"""What `xmlsitemap_notify --now` and the dashboard's button do."""

from collections.abc import Iterable

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.hub import delivery
from django_xmlsitemap.features.notifications import sender
from django_xmlsitemap.features.notifications.models import Submission
from django_xmlsitemap.sites import Site


def send_now(sites: Iterable[Site], budget: Budget) -> list[Submission]:
    """Send all that these sites have waiting, whenever it is due. Return the submissions made."""
    sites = list(sites)
    delivery.retry_now(sites)
    return sender.notify(budget, sites=sites, force=True) + delivery.resume(budget, sites)
