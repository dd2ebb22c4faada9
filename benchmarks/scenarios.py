"""Times builds, crawls and saves. Each scenario runs in a process of its own."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from datetime import timedelta
from functools import partial
from io import StringIO
from threading import Barrier

from django.conf import settings
from django.core.management import execute_from_command_line
from django.db import OperationalError, connection, transaction
from django.test import override_settings

from benchmarks import rules
from benchmarks.crawler import INDEX, fetch
from benchmarks.database import age_key_checks
from benchmarks.site.models import Article, Untracked
from benchmarks.timing import Figures, timed


def _crawl() -> float:
    """Fetch the index and each file. The check that no URL is missing is not timed."""
    began = time.perf_counter()
    files = fetch(INDEX).locations
    seconds, urls = time.perf_counter() - began, 0
    for file in files:
        began = time.perf_counter()
        answer = fetch(file)
        seconds += time.perf_counter() - began
        urls += answer.xml.count(b"<loc>")
    rules.expect_all(urls)
    return seconds


def _build() -> None:
    if settings.TOOL == "icv":
        from icv_sitemaps.services import generate_index, generate_section

        generate_section("articles", force=True)
        generate_index()
    else:
        with redirect_stdout(StringIO()):
            execute_from_command_line(["manage.py", "xmlsitemap_sync"])


def _every_file_due() -> override_settings:
    return override_settings(XMLSITEMAP={**settings.XMLSITEMAP, "VERIFY_AFTER": timedelta(0)})


def first_build() -> Figures:
    """Build from empty tables, and serve every file once."""
    if settings.TOOL == "icv":
        from icv_sitemaps.services import create_section

        create_section("articles", model_class=Article)
    build, crawl = timed(_build), _crawl()
    return {"seconds": build + crawl, "build_seconds": build, "crawl_seconds": crawl}


def rebuild() -> Figures:
    """Read every row again when nothing has changed."""
    return {"seconds": timed(_build)}


def crawl() -> Figures:
    """Crawl once. For a stored sitemap, a first crawl that is not timed makes it warm."""
    if settings.TOOL != "contrib":
        # It checks every file's keys. Otherwise an arbitrary share falls due in the timed crawl.
        with _every_file_due():
            _crawl()
    return {"seconds": _crawl()}


def checked_crawl() -> Figures:
    """Crawl when every file is due for its key check. Then again, with each checked alone."""
    age_key_checks()
    seconds = _crawl()
    with _every_file_due():
        return {"seconds": seconds, "alone_seconds": _crawl()}


def unpublish() -> Figures:
    """Unpublish an article, then fetch the index and the article's file. The median of 21."""
    files, times = fetch(INDEX).locations, []
    for file in files[: -1 : max(len(files) // 21, 1)][:21]:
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
    """Answer 304 for a file, for the index and from a bare view, by turns. The medians of 200."""
    if settings.TOOL != "icv":
        age_key_checks()
    urls = {"seconds": fetch(INDEX).locations[0], "index_seconds": INDEX}
    requests = {
        name: partial(fetch, url, 304, HTTP_IF_NONE_MATCH=fetch(url).headers["ETag"])
        for name, url in urls.items()
    }
    requests["bare_seconds"] = partial(fetch, "/bare", 304)
    rounds = [{name: timed(request) for name, request in requests.items()} for _ in range(200)]
    return {name: statistics.median(times[name] for times in rounds) for name in requests}


def save() -> Figures:
    """Save in a transaction, by turns with and without a sitemap. The medians of 2,000."""

    def commit(row: Article | Untracked) -> None:
        with transaction.atomic():
            row.save()

    tracked, plain = [], []
    for pair in zip(Article.objects.order_by("pk")[:2000], Untracked.objects.all(), strict=True):
        tracked.append(timed(lambda pair=pair: commit(pair[0])))
        plain.append(timed(lambda pair=pair: commit(pair[1])))
    return {"seconds": statistics.median(tracked), "plain_seconds": statistics.median(plain)}


def editors() -> Figures:
    """Four editors save at once, 200 times, and none commits until all have saved."""
    together, waits = Barrier(4, timeout=30), []

    def edit(first: int) -> None:
        with connection.cursor() as cursor:
            cursor.execute("SET lock_timeout = '50ms'")
        for article in Article.objects.order_by("pk")[first : first + 200]:
            with transaction.atomic():
                try:
                    with transaction.atomic():
                        article.save()
                except OperationalError as error:
                    waits.append(error)
                together.wait()
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(edit, range(0, 800, 200)))
    return {"waits": len(waits)}
