"""How far a site's pages have come: listed, fetched, indexed, and how long a crawl takes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from django_xmlsitemap.features.search_console.models import Verdict
from django_xmlsitemap.features.search_console.outcomes import Outcome, verdicts
from django_xmlsitemap.models import Entry, SitemapFile, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.sites import Site

# Older draws and crawls say little about the site as it is.
DAYS = 90
# Fewer draws, or fewer crawled changes, than this give no figure.
ENOUGH = 10
_MOST_CHANGES = 5000


@dataclass(frozen=True)
class Funnel:
    """One provider's URLs. `sample` counts those drawn at random that got a yes or a no."""

    provider: str
    listed: int
    fetched: int
    sample: int
    sample_indexed: int

    @property
    def share(self) -> float | None:
        """The estimated percentage on Google. A small sample must cover the whole provider."""
        is_enough = self.sample and self.sample >= min(ENOUGH, self.listed)
        return 100 * self.sample_indexed / self.sample if is_enough else None


def funnels(site: Site, fetched_files: Collection[str]) -> list[Funnel]:
    """Return each provider's funnel, given the names of the files that Google has as they are.

    Only the random sample feeds the share: the other inspections seek out new and failing pages.
    """
    listed, fetched = Counter[str](), Counter[str]()
    files = SitemapFile.objects.filter(
        section__site__name=site.name, section__active=True, section__is_built=True
    )
    for provider, number, urls in files.values_list("section__provider", "number", "url_count"):
        listed[provider] += urls
        if f"{file_stem(provider, number)}.xml" in fetched_files:
            fetched[provider] += urls
    drawn = _listed(Verdict.objects.filter(site__name=site.name, sampled_at__gte=_since()))
    counts = drawn.values_list("provider").annotate(
        size=Count("sample_is_indexed"), indexed=Count("pk", filter=Q(sample_is_indexed=True))
    )
    samples = {provider: (size, indexed) for provider, size, indexed in counts.order_by()}
    return [
        Funnel(provider, urls, fetched[provider], *samples.get(provider, (0, 0)))
        for provider, urls in sorted(listed.items())
        if urls
    ]


def outcome_counts(site: Site) -> dict[Outcome, int]:
    """Count the inspected pages that are listed, the commonest outcome first."""
    counts = _listed(verdicts([site])).values_list("outcome").annotate(pages=Count("pk"))
    return {Outcome(name): pages for name, pages in sorted(counts, key=lambda c: (-c[1], c[0]))}


def time_to_crawl(site: Site) -> tuple[timedelta | None, int]:
    """Return the median time from a change to Google's next crawl, and how many were measured."""
    crawled = Verdict.objects.filter(site__name=site.name, change_crawled_at__gte=_since())
    pairs = crawled.order_by("-change_crawled_at").values_list("change_at", "change_crawled_at")
    waits = [(end - start).total_seconds() for start, end in pairs[:_MOST_CHANGES] if start and end]
    return timedelta(seconds=median(waits)) if len(waits) >= ENOUGH else None, len(waits)


def is_made_up(site: Site) -> bool:
    """Say whether what is stored for a site is the demo's, and so must be labelled."""
    return Verdict.objects.filter(site__name=site.name, is_demo=True).exists()


def _since() -> datetime:
    return now() - timedelta(days=DAYS)


def _listed(rows: QuerySet[Any]) -> QuerySet[Any]:
    entries = Entry.objects.filter(
        url_hash=OuterRef("url_hash"), state=State.LISTED, section__active=True
    )
    return rows.filter(Exists(entries))
