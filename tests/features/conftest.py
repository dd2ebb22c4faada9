from contextlib import ExitStack

import pytest

from tests.features.notifications import engines
from tests.features.notifications.standin import StandIn
from tests.helpers import command, post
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
