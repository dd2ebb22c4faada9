"""Keeps a site's report for the admin."""

from datetime import datetime
from itertools import chain, islice

from django.db import transaction

from django_xmlsitemap.audit.crawler import Crawl
from django_xmlsitemap.audit.faults import Kind
from django_xmlsitemap.audit.selection import DISCOVERY_KINDS
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.models import Audit, Finding, SiteMap, State
from django_xmlsitemap.models.base import now

MAX_FINDINGS = 10_000


def save_report(crawl: Crawl, sitemap: SiteMap, began: datetime, last_entry: int) -> None:
    """Store the findings, in place of the earlier ones that this audit looked at again.

    An audit may see only a part of the site, through `--sample`, `--changed` or a limit. If
    yesterday's found that /a/ answers 404 and today's never requests /a/, that finding stays in the
    report.
    """
    summary, options = crawl.summary, crawl.options
    stored = Finding.objects.filter(audit__site=sitemap).order_by("pk")
    kept = [finding for finding in stored if _still_applies(finding, crawl)]
    fresh = (finding for finding in crawl.results.findings() if finding.action != "added")
    findings = list(islice(chain(fresh, kept), MAX_FINDINGS))
    order = Kind.values
    findings.sort(key=lambda finding: (order.index(finding.kind), finding.url))
    omitted = summary.findings - summary.added + len(kept) - len(findings)
    values = {
        "finished_at": now(),
        "origin": options.origin or "",
        "checked": summary.checked,
        "omitted": omitted,
        "notes": summary.notes,
    }
    if omitted:
        # --changed could not look again at the findings that are not stored.
        values["covered_at"] = None
    elif crawl.selection_done and not options.sample:
        values |= {"covered_at": began, "covered_entry": last_entry}
    with transaction.atomic(using=connection().alias):
        audit, _ = Audit.objects.update_or_create(site=sitemap, defaults=values)
        Finding.objects.filter(audit=audit).delete()
        for finding in findings:
            finding.pk, finding.audit_id = None, audit.pk
        Finding.objects.bulk_create(findings, batch_size=200)


def _still_applies(finding: Finding, crawl: Crawl) -> bool:
    """Say whether this audit leaves an earlier finding as it was."""
    if finding.kind == Kind.ROBOTS or not finding.url.startswith(crawl.site.url):
        return False
    visited = crawl.results.was_visited(finding.url)
    if finding.kind in DISCOVERY_KINDS:
        if crawl.options.discover and (visited or not crawl.summary.notes):
            return False
        return finding.kind != Kind.MISSING or crawl.selection.find(finding.url) is None
    if visited or (crawl.selection_done and crawl.selection.is_everything):
        return False
    entry = crawl.selection.find(finding.url)
    return entry is not None and entry.state == State.LISTED
