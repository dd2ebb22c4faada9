from contextlib import ExitStack
from datetime import timedelta

import pytest

from django_xmlsitemap.outbound import http
from tests.features.notifications import engines
from tests.features.notifications.standin import SILENCE, StandIn
from tests.helpers import command, post
from tests.stopwatch import PATIENCE
from tests.testapp.providers import Posts


@pytest.fixture
def standin():
    """`standin(handler)` starts a `StandIn` for this test."""
    with ExitStack() as stack:

        def start(*handler):
            server = StandIn(*handler)
            stack.callback(server.close)
            return server

        yield start


@pytest.fixture
def quick_silence(monkeypatch):
    """`quick_silence(server)` shortens the timeout of just the requests that it will not answer."""

    def shorten_for(server):
        def is_silent():
            return server.script[:1] == [SILENCE]

        def request(method, url, real=http.request, **options):
            if not (url.startswith(server.url) and is_silent()):
                return real(method, url, **options)
            try:
                return real(method, url, **{**options, "timeout": timedelta(seconds=0.1)})
            finally:
                assert server.fell_silent.wait(PATIENCE)

        monkeypatch.setattr(http, "request", request)

    return shorten_for


@pytest.fixture
def later(clock):
    """`later(hours=1)` lets time pass, then does what cron would."""

    def run(**duration):
        clock.advance(**duration)
        command("run")

    return run


@pytest.fixture
def engine(standin, configure, provide, clock):
    """An IndexNow stand-in, for a site whose first map, of the post "old", is whole."""
    server = standin(engines.indexnow)
    configure(NOTIFIERS={"engine": engines.options(server)})
    server.provider = provide(Posts)
    server.old = post("old")
    command("run")
    return server
