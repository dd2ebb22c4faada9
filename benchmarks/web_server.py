"""Times one of the host's pages through gunicorn, at rest and under crawlers, over loopback."""

import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

from django.conf import settings

from benchmarks.crawler import AGENT, INDEX, Answer
from benchmarks.timing import Figures, timed

# Fewer workers than crawlers, so that the crawlers could take them all.
_WORKERS = 3
_CRAWLERS = 4
_PAGE = "/articles/a-word-or-two-1/"


@contextmanager
def _gunicorn() -> Iterator[int]:
    """Yield the port."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [
            *(sys.executable, "-m", "gunicorn", "benchmarks.site.wsgi"),
            *(f"--bind=fd://{server.fileno()}", f"--workers={_WORKERS}", "--preload"),
            *("--log-level=error", "--no-control-socket"),
        ]
        with subprocess.Popen(command, pass_fds=[server.fileno()]) as process:
            try:
                yield server.getsockname()[1]
            finally:
                process.terminate()


def _get(port: int, url: str, allowed: tuple[int, ...] = (200,)) -> Answer:
    headers = {"Host": settings.ALLOWED_HOSTS[0], "User-Agent": AGENT, "Accept-Encoding": "gzip"}
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        client.request("GET", urlsplit(url).path, headers=headers)
        response = client.getresponse()
        if response.status not in allowed:
            raise RuntimeError(f"{url} answered {response.status}.")
        return Answer(response.status, {}, response.read())


def _crawl(port: int, end: float, number: int) -> Counter[int]:
    """Crawl again and again with no pause, from a file of its own. Count the files' statuses."""
    statuses, waiting = Counter(), []
    while time.monotonic() < end:
        if waiting:
            statuses[_get(port, waiting.pop(0), (200, 503)).status] += 1
        else:
            files = _get(port, INDEX).locations
            first = len(files) * number // _CRAWLERS
            waiting = files[first:] + files[:first]
    return statuses


def _visit(port: int, crawlers: int, seconds: int) -> Figures:
    """Open the page, with a pause of 20 ms after each answer."""
    end, times = time.monotonic() + seconds, []
    with ThreadPoolExecutor(_CRAWLERS) as threads:
        crawls = threads.map(partial(_crawl, port, end), range(crawlers))
        while time.monotonic() < end:
            times.append(timed(partial(_get, port, _PAGE)))
            time.sleep(0.02)
        statuses = sum(crawls, Counter())
    return {
        "median": statistics.median(times),
        "p95": sorted(times)[len(times) * 95 // 100],
        "slowest": max(times),
        "served": statuses[200],
        "refused": statuses[503],
    }


def host_pages() -> Figures:
    with _gunicorn() as port:
        # So that each worker has started, and has its connection.
        with ThreadPoolExecutor(_WORKERS) as threads:
            list(threads.map(partial(_get, port), [_PAGE] * 100))
        loads = {"idle": _visit(port, 0, 3), "busy": _visit(port, _CRAWLERS, 15)}
    return {f"{load}_{name}": value for load in loads for name, value in loads[load].items()}
