from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.notifiers.engines")

from tests.notifiers.standin import StandIn  # noqa: E402


@pytest.fixture
def standin():
    """`standin(handler)` starts a `StandIn` for this test."""
    with ExitStack() as stack:

        def start(*handler):
            server = StandIn(*handler)
            stack.callback(server.close)
            return server

        yield start
