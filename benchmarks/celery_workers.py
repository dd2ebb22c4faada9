"""Times a sync that is sent to Celery workers, with a Redis server of its own."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings

from benchmarks.database import vacuum
from benchmarks.site.celery import app
from benchmarks.timing import Figures
from django_xmlsitemap.models import Section

_PATIENCE = 1800


@contextmanager
def _running(*command: str) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def _synced_at() -> object:
    return Section.objects.filter(provider="articles").values_list("synced_at", flat=True).first()


def _sync() -> float:
    before, began = _synced_at(), time.perf_counter()
    app.send_task("django_xmlsitemap.tasks.sync", ["articles"])
    while _synced_at() == before:
        if time.perf_counter() - began > _PATIENCE:
            raise RuntimeError("The sync did not end.")
        time.sleep(0.1)
    return time.perf_counter() - began


def _syncs(count: int) -> Figures:
    """Time a first build and then a sync with no change, on workers of one process each."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    os.environ["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    celery = [sys.executable, "-m", "celery", "-A", "benchmarks.site.celery", "worker", "-c", "1"]
    with ExitStack() as stack:
        stack.enter_context(_running(*redis, "--dir", settings.MEDIA_ROOT))
        app.connection().ensure_connection(timeout=30).release()
        for number in range(count):
            stack.enter_context(_running(*celery, f"--hostname=worker{number}", "-l", "error"))
        for _ in range(60):
            if len(app.control.ping(timeout=1)) == count:
                break
        else:
            raise RuntimeError("The workers did not start.")
        first = _sync()
        vacuum()
        return {"first_seconds": first, "seconds": _sync()}


def one_worker() -> Figures:
    return _syncs(1)


def two_workers() -> Figures:
    return _syncs(2)
