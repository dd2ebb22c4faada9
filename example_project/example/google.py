"""Made-up verdicts, so that the screens about Google have something to show without an account.

It writes to the package's private tables, which a real project has no reason to do.
"""

import json
from collections.abc import Iterator
from datetime import timedelta
from random import Random
from typing import Any

from django.conf import settings
from django.utils import timezone

from django_xmlsitemap.features.search_console.models import ReadBackState, SitemapReport, Verdict
from django_xmlsitemap.models import Entry, SiteMap, SitemapFile, State
from django_xmlsitemap.notifiers import SearchConsole
from django_xmlsitemap.outbound.errors import RefusedError
from django_xmlsitemap.outbound.http import Answer

# How often each is drawn, Search Console's words for it, and the state of its fetch.
STATES = [
    (30, "Submitted and indexed", "SUCCESSFUL"),
    (4, "Crawled - currently not indexed", "SUCCESSFUL"),
    (3, "Discovered - currently not indexed", ""),
    (2, "Duplicate, Google chose different canonical than user", "SUCCESSFUL"),
    (1, "Soft 404", "SOFT_404"),
]


class SampleSearchConsole(SearchConsole):
    """Turns the screens on. It replaces both methods that would sign in and make a request."""

    def check(self) -> Iterator[tuple[str, str]]:
        yield from ()

    def send(self, round: Any) -> None:
        pass

    def call(self, method: str, path: str, body: Any = None) -> Answer:
        """Answer the daily question about the sitemap with the made-up reports."""
        if method != "GET" or "/sitemaps" not in path:
            raise RefusedError("The example project never calls Google.")
        sitemaps = [
            {
                "path": report.url,
                "lastDownloaded": timezone.now().isoformat(),
                "contents": [{"type": "web", "submitted": str(report.url_count)}],
            }
            for report in _reports()
            if report.is_index != ("sitemapIndex=" in path)
        ]
        body = json.dumps({"sitemap": sitemaps}).encode()
        return Answer(status=200, text="", headers={}, body=body)


def write_verdicts() -> None:
    site, random, now = SiteMap.objects.get(name="default"), Random(1), timezone.now()
    verdicts = []
    for entry in Entry.objects.filter(state=State.LISTED).select_related("section").order_by("pk"):
        ((_weight, words, fetch),) = random.choices(STATES, [state[0] for state in STATES])
        is_indexed = words == STATES[0][1]
        at = now - timedelta(hours=random.uniform(1, 120))
        crawled = at - timedelta(days=random.uniform(0, 20)) if fetch else None
        verdicts.append(
            Verdict(
                site=site,
                provider=entry.section.provider,
                url_hash=entry.url_hash,
                path=entry.path,
                inspected_at=at,
                is_indexed=is_indexed,
                verdict="PASS" if is_indexed else "NEUTRAL",
                coverage_state=words,
                page_fetch_state=fetch,
                last_crawled_at=crawled,
                google_canonical=f"{settings.SITE_URL}/blog/" if "canonical" in words else "",
                sampled_at=at,
                sample_is_indexed=is_indexed,
                change_at=crawled and crawled - timedelta(hours=random.uniform(2, 90)),
                change_crawled_at=crawled,
                is_demo=True,
            )
        )
    Verdict.objects.bulk_create(verdicts, ignore_conflicts=True)
    SitemapReport.objects.all().delete()
    SitemapReport.objects.bulk_create(_reports())
    ReadBackState.objects.update_or_create(site=site, defaults={"started_at": now, "read_at": now})


def _reports() -> list[SitemapReport]:
    files = SitemapFile.objects.select_related("section")
    counts = {str(file): file.url_count for file in files}
    return [
        SitemapReport(
            site=SiteMap.objects.get(name="default"),
            url=f"{settings.SITE_URL}/{name}",
            is_index=name == "sitemap.xml",
            downloaded_at=timezone.now(),
            url_count=count,
        )
        for name, count in {"sitemap.xml": sum(counts.values()), **counts}.items()
    ]
