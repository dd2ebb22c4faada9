"""Audits that editors ask for.

A screen only notes the wish, and background work grants it. A web worker that requested its own
site would be held for long, and on a server with one worker it would wait for itself.
"""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import QuerySet

from django_xmlsitemap.db.leases import LeaseLock, is_taken, mark
from django_xmlsitemap.features.audit.models import Audit, Finding, QueuedAudit
from django_xmlsitemap.features.audit.options import Options
from django_xmlsitemap.features.audit.runner import audit, check_again
from django_xmlsitemap.sites import Site, get_sites

# In seconds. Cron's other work may be waiting behind it.
MAX_TIME = 600
_SERVED = "audit queue"


def queue_audits(sites: Iterable[Site], *, discover: bool) -> None:
    """Ask for an audit of each site. One that is waiting already is not repeated."""
    names = [site.name for site in sites]
    wishes = [QueuedAudit(site=name, discover=discover) for name in names]
    QueuedAudit.objects.bulk_create(wishes, ignore_conflicts=True)
    if discover:
        QueuedAudit.objects.filter(site__in=names).update(discover=True)


def queue_checks(findings: QuerySet[Finding]) -> int:
    """Ask for some findings to be checked again, and count them."""
    return findings.update(is_queued=True)


def is_served() -> bool:
    """Say whether background work has looked at the queue in the last hour."""
    return is_taken(_SERVED)


def run_queued() -> None:
    """Do what has been asked for. Sites that another process is auditing are left to it."""
    mark(_SERVED, timedelta(hours=1))
    names = {*QueuedAudit.objects.values_list("site", flat=True)}
    waiting = Finding.objects.filter(is_queued=True)
    names.update(waiting.values_list("audit__site__name", flat=True).distinct())
    for site in filter(None, map(get_sites().get, sorted(names))):
        with LeaseLock(f"audit {site.name}", 3 * MAX_TIME) as lease:
            if lease:
                _run(site)


def _run(site: Site) -> None:
    # A server that cannot reach its own public address was last audited with --origin.
    last = Audit.objects.filter(site__name=site.name).first()
    origin = (last and last.origin) or None
    # A wish is dropped even if its audit raises, or every run would fail on it.
    if findings := list(Finding.objects.filter(audit=last, is_queued=True)):
        try:
            check_again(site, findings, Options(origin=origin, max_time=MAX_TIME))
        finally:
            for finding in findings:
                Finding.objects.filter(pk=finding.pk).update(is_queued=False)
    if wish := QueuedAudit.objects.filter(site=site.name).first():
        options = Options(site=site.name, origin=origin, discover=wish.discover, max_time=MAX_TIME)
        try:
            list(audit(options))
        finally:
            QueuedAudit.objects.filter(pk=wish.pk, discover=wish.discover).delete()
