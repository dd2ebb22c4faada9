"""Keeps a site's report for the admin.

An audit may see only a part of the site, through `--sample`, `--changed` or a limit. If yesterday's
found that /a/ answers 404 and today's never requests /a/, that finding stays in the report.
"""

from datetime import UTC, datetime
from itertools import islice

from django.db import transaction

from django_xmlsitemap.db.bulk import among
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.features.audit.crawler import Crawl
from django_xmlsitemap.features.audit.faults import Kind
from django_xmlsitemap.features.audit.models import Audit, Finding
from django_xmlsitemap.features.audit.results import MAX_SOURCES
from django_xmlsitemap.features.audit.selection import DISCOVERY_KINDS
from django_xmlsitemap.models import SiteMap, State
from django_xmlsitemap.models.base import now

MAX_FINDINGS = 10_000


def save_report(crawl: Crawl, sitemap: SiteMap) -> None:
    """Store an audit's totals and its findings."""
    summary, options, tally = crawl.summary, crawl.options, crawl.tally
    values = {
        "finished_at": now(),
        "origin": options.origin or "",
        "checked": summary.checked,
        # --changed picks out the faulty pages, so it says nothing of their share.
        "listed_checked": 0 if options.changed else tally.listed_checked,
        "listed_failed": 0 if options.changed else tally.listed_failed,
        "notes": summary.notes,
    }
    if crawl.selection_done and not options.sample:
        began = datetime.fromtimestamp(tally.began, UTC)
        values |= {"covered_at": began, "covered_entry": tally.last_entry}
    report = _Revision(crawl, sitemap)
    values["omitted"] = report.omitted
    if report.omitted:
        # --changed could not look again at the findings that are not stored.
        values["covered_at"] = None
    with transaction.atomic(using=connection().alias):
        report.save(Audit.objects.update_or_create(site=sitemap, defaults=values)[0])


def save_findings(crawl: Crawl, audit: Audit) -> None:
    """Store what a look at a few URLs has shown. The last audit's totals stay."""
    report = _Revision(crawl, audit.site)
    with transaction.atomic(using=connection().alias):
        report.save(Audit.objects.select_for_update().get(pk=audit.pk))


class _Revision:
    """The findings to add, and the earlier ones to keep. Those keep their ids, for open screens."""

    def __init__(self, crawl: Crawl, sitemap: SiteMap) -> None:
        fresh = (finding for finding in crawl.results.findings() if finding.action != "added")
        self.fresh = list(islice(fresh, MAX_FINDINGS))
        found = {(finding.kind, finding.url) for finding in self.fresh}
        self.kept: list[int] = []
        self.altered: list[Finding] = []
        self.omitted = crawl.summary.findings - crawl.summary.added - len(self.fresh)
        stored = Finding.objects.filter(audit__site=sitemap)
        for finding in stored.order_by("pk"):
            if (finding.kind, finding.url) in found or not _still_applies(finding, crawl):
                continue
            if len(self.fresh) + len(self.kept) >= MAX_FINDINGS:
                self.omitted += 1
                continue
            self.kept.append(finding.pk)
            before = finding.checked_at, finding.linked_from
            if crawl.results.was_visited(finding.url):
                finding.checked_at = now()
            if len(finding.linked_from) < MAX_SOURCES:
                finding.linked_from = crawl.still_linking(finding)
            if before != (finding.checked_at, finding.linked_from):
                self.altered.append(finding)

    def save(self, audit: Audit) -> None:
        stored = Finding.objects.filter(audit=audit)
        (stored.exclude(among("pk", self.kept)) if self.kept else stored).delete()
        Finding.objects.bulk_update(self.altered, ["checked_at", "linked_from"], batch_size=100)
        for finding in self.fresh:
            finding.audit_id, finding.checked_at = audit.pk, now()
        Finding.objects.bulk_create(self.fresh, batch_size=200)


def _still_applies(finding: Finding, crawl: Crawl) -> bool:
    """Say whether an earlier finding stays, though this audit has not reported it."""
    url, results = finding.url, crawl.results
    if finding.kind == Kind.ROBOTS or not url.startswith(crawl.site.url):
        return False
    visited = results.was_visited(url)
    if finding.kind in DISCOVERY_KINDS:
        if crawl.options.discover and (visited or not crawl.summary.notes):
            return False
        if finding.kind == Kind.BROKEN_LINK:
            return bool(crawl.still_linking(finding)) and not results.leads_to_page(url)
        return crawl.selection.find(url) is None and (not visited or results.is_unlisted(url))
    entry = crawl.selection.find(url)
    if entry and entry.state == State.HELD:
        return finding.action == "withdrawn"
    if visited or (crawl.selection_done and crawl.selection.is_everything):
        return False
    return entry is not None and entry.state == State.LISTED
