"""Keeps the statistics from growing without bound."""

from datetime import date, timedelta

from django.db.models import F, Max, Sum

from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.locks import locked
from django_xmlsitemap.features.statistics.models import Fetch, Update, fetch_id
from django_xmlsitemap.models.base import now

_BY_FILE_FOR = timedelta(days=7)


def tidy(budget: Budget) -> None:
    """Prune the statistics, and renew the crawlers' address lists."""
    _prune(budget)
    if settings.VERIFY_CRAWLERS:
        from django_xmlsitemap.features.statistics.address_lists import refresh_address_lists

        refresh_address_lists()


def _prune(budget: Budget) -> None:
    """Delete what is older than KEEP_STATISTICS, and add up each older day's files."""
    oldest = now() - settings.KEEP_STATISTICS
    Update.objects.filter(at__lt=oldest).delete()
    Fetch.objects.filter(kind__in=Fetch.Kind.values, day__lt=oldest.date()).delete()
    old = Fetch.objects.filter(kind=Fetch.Kind.FILE, day__lt=now().date() - _BY_FILE_FOR)
    for site, day in list(old.values_list("site", "day").distinct()):
        if budget.spent:
            break
        # Without the lock, two runs would both add the same rows.
        with locked(budget, site):
            _roll_up(site, day)


def _roll_up(site: str, day: date) -> None:
    rows = Fetch.objects.filter(site=site, kind=Fetch.Kind.FILE, day=day)
    groups = rows.values("site", "day", "crawler", "status").order_by()
    for total in groups.annotate(
        requests=Sum("requests"), verified=Sum("verified"), last_at=Max("last_at")
    ):
        pk = fetch_id(Fetch.Kind.TOTAL, day, total["crawler"], total["status"], total["site"])
        if not Fetch.objects.filter(pk=pk).update(
            requests=F("requests") + total["requests"], verified=F("verified") + total["verified"]
        ):
            Fetch.objects.create(pk=pk, kind=Fetch.Kind.TOTAL, **total)
    rows.delete()
