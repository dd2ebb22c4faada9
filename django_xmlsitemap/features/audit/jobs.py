"""Audits in the background: those that a project schedules, and those that editors ask for."""

from typing import Any

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.leases import LeaseLock
from django_xmlsitemap.features.audit import runner
from django_xmlsitemap.features.audit.models import Audit, Finding, QueuedAudit
from django_xmlsitemap.features.audit.options import Options
from django_xmlsitemap.sites import Site, get_sites

# In seconds. Cron's other work may be waiting behind it.
MAX_TIME = 600


def audit(budget: Budget, **options: Any) -> None:
    """Audit the sites, for the report in the admin. The keywords are `xmlsitemap_audit`'s."""
    list(runner.audit(Options(**options)))


def run_queued(budget: Budget) -> None:
    """Do what has been asked for. Sites that another process is auditing are left to it."""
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
            runner.check_again(site, findings, Options(origin=origin, max_time=MAX_TIME))
        finally:
            for finding in findings:
                Finding.objects.filter(pk=finding.pk).update(is_queued=False)
    if wish := QueuedAudit.objects.filter(site=site.name).first():
        options = Options(site=site.name, origin=origin, discover=wish.discover, max_time=MAX_TIME)
        try:
            list(runner.audit(options))
        finally:
            QueuedAudit.objects.filter(pk=wish.pk, discover=wish.discover).delete()
