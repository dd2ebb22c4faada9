"""Times builds, crawls and saves. Each scenario runs in a process of its own."""

import statistics
import time
from datetime import timedelta
from functools import partial
from io import StringIO

from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from benchmarks import rules
from benchmarks.crawler import INDEX, fetch
from benchmarks.site.models import Article, Untracked
from benchmarks.timing import Figures, timed, visits


def _crawl(expected: int | None) -> float:
    """Fetch the index and each file. The check that no URL is missing is not timed."""
    waiting, seconds, urls = [INDEX], 0.0, 0
    while waiting:
        began = time.perf_counter()
        answer = fetch(waiting.pop(0))
        seconds += time.perf_counter() - began
        if b"<sitemapindex" in (xml := answer.xml):
            waiting += answer.locations
        else:
            urls += xml.count(b"<loc>")
    if urls != (expected := expected or rules.count_listed()):
        raise RuntimeError(f"Found {urls} URLs, not {expected}.")
    return seconds


def _build() -> None:
    if settings.TOOL == "icv":
        from icv_sitemaps.services import generate_index, generate_section

        generate_section("articles", force=True)
        generate_index()
    else:
        call_command("xmlsitemap_sync", stdout=StringIO())


def first_build(expected: int | None = None) -> Figures:
    """Build from empty tables, and serve every file once."""
    if settings.TOOL == "icv":
        from icv_sitemaps.services import create_section

        create_section("articles", model_class=Article)
    build = timed(_build)
    return {"build": build, "seconds": build + _crawl(expected)}


def rebuild() -> Figures:
    """Read every row again when nothing has changed."""
    return {"seconds": timed(_build)}


def crawl(rounds: int = 1, expected: int | None = None) -> Figures:
    """One request that is not timed lets the process import what it needs."""
    fetch(INDEX)
    return {"seconds": statistics.median(_crawl(expected) for _ in visits(rounds))}


def scan() -> Figures:
    """Time `xmlsitemap_run` when a scan is due and nothing has changed."""
    from django_xmlsitemap.models import Section

    began = timezone.now()
    Section.objects.update(scanned_at=began - timedelta(minutes=11))
    seconds = timed(partial(call_command, "xmlsitemap_run"))
    section = Section.objects.get(provider="articles")
    if not section.synced_at < began <= section.scanned_at:
        raise RuntimeError("The run made no scan, or made a sync.")
    return {"seconds": seconds}


def unpublish() -> Figures:
    """Unpublish an article, then fetch the index and the article's file. The median of 21."""
    files, times = fetch(INDEX).locations, []
    for number in range(21):
        file = files[len(files) * number // 21]
        url = fetch(file).locations[0]
        article = Article.objects.get(pk=url.strip("/").rpartition("-")[2])
        article.published = False
        began = time.perf_counter()
        article.save()
        fetch(INDEX)
        answer = fetch(file)
        times.append(time.perf_counter() - began)
        if url in answer.locations:
            raise RuntimeError(f"{url} is still listed.")
    return {"seconds": statistics.median(times)}


def not_modified() -> Figures:
    """Answer 304 for a file and for the index. The medians of 7 visits."""
    requests = {
        name: partial(fetch, url, 304, HTTP_IF_NONE_MATCH=fetch(url).headers["ETag"])
        for name, url in {"file": fetch(INDEX).locations[0], "index": INDEX}.items()
    }
    rounds = [{name: timed(request) for name, request in requests.items()} for _ in visits(7)]
    return {name: statistics.median(times[name] for times in rounds) for name in requests}


def save() -> Figures:
    """Save in a transaction, by turns with and without a sitemap. The medians of 2,000."""

    def commit(row: Article | Untracked) -> None:
        with transaction.atomic():
            row.save()

    tracked, plain = [], []
    for pair in zip(Article.objects.order_by("pk")[:2000], Untracked.objects.all(), strict=True):
        tracked.append(timed(partial(commit, pair[0])))
        plain.append(timed(partial(commit, pair[1])))
    return {"tracked": statistics.median(tracked), "plain": statistics.median(plain)}
