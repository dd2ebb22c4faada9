"""Replays the last year of a real site's edits, with a crawler that comes once a day."""

import csv
import gzip
import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import groupby
from pathlib import Path

import time_machine
from django.core.management import call_command
from django.db import transaction

from benchmarks.crawler import INDEX, fetch
from benchmarks.site.models import Article
from benchmarks.timing import Figures

Event = dict[str, str]
_DATED = re.compile("<loc>([^<]*)</loc><lastmod>([^<]*)</lastmod>")


def _when(event: Event) -> datetime:
    return datetime.fromisoformat(event["time"])


def _article(event: Event) -> Article:
    # The slug stands for the page's address, which a move changes.
    address = "/".join(event[part] for part in ("language", "platform", "name"))
    return Article(pk=int(event["id"]), slug=address.encode().hex(), updated_at=_when(event))


def _load(events: list[Event]) -> None:
    latest = {event["id"]: event for event in events}.values()
    Article.objects.bulk_create(_article(e) for e in latest if e["action"] != "delete")


class Crawler:
    """Fetches a file only when the index gives it a new date, and remembers each page's date."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.pages: dict[str, str] = {}

    def visit(self) -> int:
        """Return the number of URLs downloaded."""
        downloaded = 0
        for file, date in _DATED.findall(fetch(INDEX).xml.decode()):
            if self.files.get(file) != date:
                self.files[file] = date
                pages = _DATED.findall(fetch(file).xml.decode())
                self.pages.update((url.split("/")[-2], lastmod) for url, lastmod in pages)
                downloaded += len(pages)
        return downloaded

    def missed(self, changed: set[int]) -> int:
        """Count the pages among these that it does not know as they are now."""
        pages = Article.objects.filter(pk__in=changed).values_list("slug", "updated_at")
        return sum(
            slug not in self.pages or datetime.fromisoformat(self.pages[slug]) != updated_at
            for slug, updated_at in pages
        )


def _from_contrib(previous: datetime | None) -> tuple[int, datetime]:
    """Under 50,000 pages it serves one file, which its index dates by the newest row."""
    newest = Article.objects.latest("updated_at").updated_at
    return (Article.objects.count() if newest != previous else 0), newest


def _in_language(events: list[Event], language: str) -> Iterator[Event]:
    """A page that moves to another language leaves the site."""
    present = set()
    for event in events:
        if event["language"] == language:
            present.add(event["id"])
            yield event
        elif event["id"] in present:
            present.remove(event["id"])
            yield {**event, "action": "delete"}


def replay(path: str, language: str | None) -> Figures:
    """Count the URLs downloaded after the first visit. `xmlsitemap_run` runs before each.

    A page that changes several times in a day counts as one change.
    """
    with gzip.open(Path(path), "rt", encoding="utf-8", newline="") as file:
        events = list(csv.DictReader(file))
    start = datetime.combine(_when(events[-1]).date() - timedelta(days=364), time(), UTC)
    if language:
        events = list(_in_language(events, language))
    days = {
        day: list(group)
        for day, group in groupby(events, lambda event: (_when(event) - start).days)
        if day >= 0
    }
    Article._meta.get_field("updated_at").auto_now = False
    crawler, totals = Crawler(), {"ours": 0, "contrib": 0, "changes": 0, "missed": 0}
    with time_machine.travel(start) as clock:
        _load([event for event in events if _when(event) < start])
        call_command("xmlsitemap_run", verbosity=0)
        crawler.visit()
        _, newest = _from_contrib(None)
        for day in range(365):
            for event in days.get(day, []):
                clock.move_to(_when(event))
                with transaction.atomic():
                    article = _article(event)
                    article.delete() if event["action"] == "delete" else article.save()
            clock.move_to(start + timedelta(days=day + 1))
            call_command("xmlsitemap_run", verbosity=0)
            totals["ours"] += crawler.visit()
            changed = {int(event["id"]) for event in days.get(day, [])}
            totals["changes"] += len(changed)
            totals["missed"] += crawler.missed(changed)
            count, newest = _from_contrib(newest)
            totals["contrib"] += count
    return {**totals, "pages": Article.objects.count()}
