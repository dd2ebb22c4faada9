"""Keeps the statistics from growing without bound."""

from contextlib import suppress
from datetime import date, timedelta

from django.db.models import F, Max, Sum

from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.locks import locked
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.features.statistics.models import Fetch, Update, fetch_id
from django_xmlsitemap.models.base import now

_BY_FILE_FOR = timedelta(days=7)
_REQUEST_SECONDS = 0.2


def tidy(budget: Budget) -> None:
    """Prune the statistics, and renew the crawlers' address lists."""
    _prune(budget)
    if settings.VERIFY_CRAWLERS:
        from django_xmlsitemap.features.statistics.address_lists import refresh_address_lists

        refresh_address_lists()


def prune_if_overdue() -> None:
    """Let a request spend a moment on pruning, if no background work has done it for a day."""
    kept = min(_BY_FILE_FOR, settings.KEEP_STATISTICS) + timedelta(days=1)
    if Fetch.objects.filter(kind=Fetch.Kind.FILE, day__lt=(now() - kept).date()).exists():
        with suppress(NotReadyError):  # Another process has the lock. A later request will do.
            _prune(Budget.for_request(_REQUEST_SECONDS, waits=False))


def _prune(budget: Budget) -> None:
    """Add up each older day's files, and delete what is older than KEEP_STATISTICS."""
    oldest = now() - settings.KEEP_STATISTICS
    old = Fetch.objects.filter(kind=Fetch.Kind.FILE, day__lt=now().date() - _BY_FILE_FOR)
    for site, day in list(old.values_list("site", "day").distinct()):
        # Without the lock, two runs would both add the same rows.
        with locked(budget, site):
            _roll_up(site, day)
        if budget.spent:
            break
    Update.objects.filter(at__lt=oldest).delete()
    Fetch.objects.filter(kind__in=Fetch.Kind.values, day__lt=oldest.date()).delete()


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
