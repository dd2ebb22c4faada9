"""Times two providers' syncs on Celery workers, with a Redis server of its own."""

import os
import socket
import sys
import time
from contextlib import ExitStack

from django.conf import settings

from benchmarks import rules
from benchmarks.database import vacuum
from benchmarks.processes import running
from benchmarks.site.celery import app
from benchmarks.site.sitemaps import PROVIDERS
from benchmarks.timing import Figures, timed_with_load
from django_xmlsitemap.catalog.entries.files import count_urls
from django_xmlsitemap.models import Section, SitemapFile
from django_xmlsitemap.models.base import now

_PATIENCE = 1800


def _sync() -> None:
    """Send a task for each provider, and wait until both syncs have ended."""
    names, began = [provider.name for provider in PROVIDERS], now()
    for name in names:
        app.send_task("django_xmlsitemap.tasks.sync", [name])
    while Section.objects.filter(provider__in=names, synced_at__gte=began).count() < len(names):
        if (now() - began).total_seconds() > _PATIENCE:
            raise RuntimeError("The syncs did not end.")
        time.sleep(0.1)


def _syncs(count: int) -> Figures:
    """Time a first build and then a sync with no change, on workers of one process each."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    os.environ["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    celery = [sys.executable, "-m", "celery", "-A", "benchmarks.site.celery", "worker", "-c", "1"]
    with ExitStack() as stack:
        stack.enter_context(running(*redis, "--dir", settings.MEDIA_ROOT))
        app.connection().ensure_connection(timeout=30).release()
        for number in range(count):
            stack.enter_context(running(*celery, f"--hostname=worker{number}", "-l", "error"))
        for _ in range(60):
            if len(app.control.ping(timeout=1)) == count:
                break
        else:
            raise RuntimeError("The workers did not start.")
        first, first_load = timed_with_load(_sync)
        vacuum()
        seconds, load = timed_with_load(_sync)
    rules.expect_all(count_urls(SitemapFile.objects.all()))
    return {"first_seconds": first, "first_load": first_load, "seconds": seconds, "load": load}


def one_worker() -> Figures:
    return _syncs(1)


def two_workers() -> Figures:
    return _syncs(2)
