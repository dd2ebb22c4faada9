"""The kinds of work. Each runs in a process of its own, and returns what it measured."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from datetime import timedelta
from importlib import import_module
from io import StringIO
from threading import Barrier

from django.conf import settings
from django.core.management import call_command, execute_from_command_line
from django.db import OperationalError, connection, transaction
from django.test import override_settings

from benchmarks.crawler import INDEX, fetch
from benchmarks.site.models import Article, Untracked

Figures = dict[str, float]


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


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
    if urls != Article.objects.filter(published=True).count():
        raise RuntimeError(f"The crawl found {urls} URLs, which is not all of them.")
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
    return {"seconds": timed(_build) + _crawl()}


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
    """Crawl when every file is due for its key check."""
    with _every_file_due():
        return {"seconds": _crawl()}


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
    """Answer conditional requests, for a file and for the index. The medians of 200."""
    figures = {}
    for name, url in (("seconds", fetch(INDEX).locations[0]), ("index_seconds", INDEX)):
        etag = fetch(url).headers["ETag"]
        figures[name] = statistics.median(
            timed(lambda url=url, etag=etag: fetch(url, 304, HTTP_IF_NONE_MATCH=etag))
            for _ in range(200)
        )
    return figures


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


def daily_crawls(path: str) -> Figures:
    # Late imports keep time-machine and Celery out of the other works' memory.
    return import_module("benchmarks.history").daily_crawls(path)


def service() -> Figures:
    return import_module("benchmarks.service").render()


def one_worker() -> Figures:
    return import_module("benchmarks.workers").syncs(1)


def two_workers() -> Figures:
    return import_module("benchmarks.workers").syncs(2)


def load(rows: str) -> Figures:
    """Make the tables and the articles, whose dates are spread over three years."""
    call_command("migrate", run_syncdb=True, verbosity=0)
    with connection.cursor() as cursor:
        for model, count in ((Article, int(rows)), (Untracked, 2000)):
            cursor.execute(f"TRUNCATE {model._meta.db_table} RESTART IDENTITY")
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} (slug, title, body, published, updated_at) "
                "SELECT 'a-word-or-two-' || n, 'Article ' || n, repeat(md5(n::text), 32), true, "
                "now() - (n * 7919::bigint %% 1095) * interval '1 day' - n * interval '1 ms' "
                "FROM generate_series(1, %s) n",
                [count],
            )
    return settle()


def empty() -> Figures:
    """Leave the tool with empty tables."""
    call_command("migrate", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute(f"TRUNCATE {', '.join(_own_tables())} RESTART IDENTITY")
    return settle()


def settle() -> Figures:
    """Do what autovacuum would, so that it runs during nobody's turn. Report the tables' size."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")
        sizes = "SELECT sum(pg_total_relation_size(name)) FROM unnest(%s::text[]) name"
        cursor.execute(sizes, [_own_tables()])
        return {"bytes": float(cursor.fetchone()[0] or 0)}


def _own_tables() -> list[str]:
    prefix = "icv_" if settings.TOOL == "icv" else "xmlsitemap_"
    return [name for name in connection.introspection.table_names() if name.startswith(prefix)]
