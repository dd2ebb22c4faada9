"""One site's statistics over its last few days."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.db.models import Max, Sum
from django.db.models.functions import TruncDate

from django_xmlsitemap.conf import settings
from django_xmlsitemap.features.statistics.crawlers import ENGINES
from django_xmlsitemap.features.statistics.models import Fetch, Update
from django_xmlsitemap.models import SitemapFile
from django_xmlsitemap.models.base import now
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.sites import Site


@dataclass
class Day:
    """What happened on one day. `fetches` is by crawler; a first import counts as `imported`."""

    date: date
    added: int = 0
    changed: int = 0
    removed: int = 0
    imported: int = 0
    fetches: dict[str, int] = field(default_factory=dict)


@dataclass
class Crawler:
    """The requests that claimed one name. The name is empty for all unknown user agents.

    `verified` counts those from the crawler's own addresses. It is None where that is not checked.
    """

    name: str
    last_at: datetime
    fetches: int = 0
    verified: int | None = None
    statuses: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class EngineCopy:
    """When an engine last got a file, and whether the index has named a later version since."""

    fetched_at: datetime | None
    current: bool


@dataclass(frozen=True, slots=True)
class File:
    """A file of the index, with each engine's copy."""

    name: str
    urls: int
    lastmod: datetime
    engines: dict[str, EngineCopy]


@dataclass
class Figures:
    """All of a site's statistics. `current_files` counts, for each engine, the files it has."""

    has_samples: bool
    days: list[Day]
    crawlers: list[Crawler]
    current_files: dict[str, int]
    files: list[File]
    verifies_crawlers: bool = field(default_factory=lambda: settings.VERIFY_CRAWLERS)


def figures(site: Site, days: int) -> Figures:
    """Return a site's statistics for so many days, today included."""
    first = now().date() - timedelta(days=days - 1)
    calendar = {day: Day(day) for day in (first + timedelta(days=n) for n in range(days))}
    samples: set[bool] = set()
    _add_updates(site, calendar, samples)
    crawlers = _add_fetches(site, calendar, samples)
    files = indexed_files(site, samples)
    current = {engine: sum(file.engines[engine].current for file in files) for engine in ENGINES}
    return Figures(any(samples), list(calendar.values()), crawlers, current, files)


def report(site: Site, days: int) -> dict[str, Any]:
    """Return the same by name."""
    return vars(figures(site, days))


def _add_updates(site: Site, calendar: dict[date, Day], samples: set[bool]) -> None:
    first, last = min(calendar), max(calendar)
    since = datetime.combine(first, time(), UTC)
    updates = Update.objects.filter(site__name=site.name, at__gte=since)
    groups = updates.values_list(TruncDate("at", tzinfo=UTC), "is_import", "is_sample")
    totals = groups.annotate(Sum("added"), Sum("changed"), Sum("removed")).order_by()
    for on, is_import, is_sample, added, changed, removed in totals:
        # With USE_TZ off the dates are local, and may lie a day outside.
        day = calendar[min(max(on, first), last)]
        samples.add(is_sample)
        if is_import:
            day.imported += added
        else:
            day.added += added
        day.changed += changed
        day.removed += removed


def _add_fetches(site: Site, calendar: dict[date, Day], samples: set[bool]) -> list[Crawler]:
    fetches = Fetch.objects.filter(
        site=site.name,
        kind__in=[Fetch.Kind.FILE, Fetch.Kind.TOTAL],
        day__range=(min(calendar), max(calendar)),
    )
    groups = fetches.values_list("day", "crawler", "status", "is_sample")
    totals = groups.annotate(Sum("requests"), Sum("verified"), Max("last_at"))
    crawlers: dict[str, Crawler] = {}
    for day, name, status, is_sample, requests, verified, last_at in totals.order_by(
        "status", "crawler"
    ):
        samples.add(is_sample)
        calendar[day].fetches[name] = calendar[day].fetches.get(name, 0) + requests
        crawler = crawlers.setdefault(name, Crawler(name, last_at))
        crawler.fetches += requests
        if settings.VERIFY_CRAWLERS and name in ENGINES:
            crawler.verified = (crawler.verified or 0) + verified
        crawler.statuses[status] = crawler.statuses.get(status, 0) + requests
        crawler.last_at = max(crawler.last_at, last_at)
    return sorted(crawlers.values(), key=lambda crawler: (-crawler.fetches, crawler.name))


def indexed_files(site: Site, samples: set[bool]) -> list[File]:
    """Return the files, the most recently changed first. Note in `samples` if any is made up."""
    kind = Fetch.Kind.LATEST_VERIFIED if settings.VERIFY_CRAWLERS else Fetch.Kind.LATEST
    latest = Fetch.objects.filter(site=site.name, kind=kind)
    fetched: dict[tuple[str, str], datetime] = {}
    for file, engine, at, is_sample in latest.values_list(
        "file", "crawler", "last_at", "is_sample"
    ):
        fetched[file, engine] = at
        samples.add(is_sample)
    indexed = SitemapFile.objects.filter(
        section__site__name=site.name, section__active=True, section__is_built=True, url_count__gt=0
    ).order_by("-lastmod", "-pk")
    files = []
    for provider, number, urls, lastmod in indexed.values_list(
        "section__provider", "number", "url_count", "lastmod"
    ):
        name = f"{file_stem(provider, number)}.xml"
        times = ((engine, fetched.get((name, engine))) for engine in ENGINES)
        copies = {engine: EngineCopy(at, at is not None and at >= lastmod) for engine, at in times}
        files.append(File(name, urls, lastmod, copies))
    return files
