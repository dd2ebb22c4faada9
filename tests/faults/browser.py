"""Real HTTP on loopback, with as much of Django's test client as `crawl` needs."""

from contextlib import closing
from http.client import HTTPConnection

from django.http import HttpResponse

# How long anything may take before it counts as stuck. It is only ever reached by a failure.
from tests.stopwatch import PATIENCE


class Browser:
    def __init__(self, port):
        self.port = port

    def get(self, path, method="GET", headers=None, timeout=PATIENCE):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=timeout)) as connection:
            connection.request(method, path, headers=headers or {})
            with connection.getresponse() as answer:
                return HttpResponse(
                    answer.read(), status=answer.status, headers=answer.getheaders()
                )
