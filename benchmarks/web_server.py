"""Times a crawl through gunicorn, on the loopback interface."""

import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

from django.conf import settings

from benchmarks import rules
from benchmarks.crawler import AGENT, INDEX, Answer
from benchmarks.database import age_key_checks
from benchmarks.processes import running
from benchmarks.timing import Figures, timed_with_load

_CLIENTS = 4


def _get(port: int, url: str) -> Answer:
    headers = {"Host": settings.ALLOWED_HOSTS[0], "User-Agent": AGENT, "Accept-Encoding": "gzip"}
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        client.request("GET", urlsplit(url).path, headers=headers)
        response = client.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{url} answered {response.status}.")
        return Answer(response.status, {}, response.read())


def served_crawl() -> Figures:
    """Fetch the index, and then each file by one of four clients, from a worker for each core."""
    workers, answers = len(os.sched_getaffinity(0)), []
    with socket.create_server(("127.0.0.1", 0)) as server:
        get = partial(_get, server.getsockname()[1])
        command = [
            *(sys.executable, "-m", "gunicorn", "django.core.wsgi:get_wsgi_application()"),
            *(f"--bind=fd://{server.fileno()}", f"--workers={workers}", "--preload"),
            *("--log-level=error", "--no-control-socket"),
        ]
        with running(*command, pass_fds=[server.fileno()]), ThreadPoolExecutor(_CLIENTS) as clients:
            # So that each worker has started, and has its connection.
            list(clients.map(get, get(INDEX).locations[:1] * 10 * workers))
            age_key_checks()
            seconds, load = timed_with_load(
                lambda: answers.extend(clients.map(get, get(INDEX).locations))
            )
    rules.expect_all(sum(answer.xml.count(b"<loc>") for answer in answers))
    return {"seconds": seconds, "load": load}
