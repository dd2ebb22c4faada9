"""Makes the package's work take no time, so that no result depends on the machine's speed.

The package times itself: a request stops after REQUEST_BUDGET, and a sync that takes over a tenth
of that is left to a worker. On a busy machine, any test could cross those lines. So the clock that
the package reads moves only when somebody sleeps, or when a test says that time has passed:

    def location(self, obj):
        stopwatch.advance(2)  # A slow provider, at no cost to the suite.

Timeouts of sockets and of the databases' locks stay real.
"""

import sys
import threading
import time

import pytest

# In seconds: how long to wait for what must come. Only a test that fails waits so long.
PATIENCE = 120
# Each reading takes a moment, so that a budget of a microsecond runs out.
_TICK = 2e-6
# These pace real connections.
_REAL = ("transport", "client")


class Stopwatch:
    """Stands in for the module `time`."""

    def __init__(self):
        self._seconds, self._lock = time.monotonic(), threading.Lock()

    def advance(self, seconds):
        with self._lock:
            self._seconds += seconds
            return self._seconds

    def monotonic(self):
        return self.advance(_TICK)

    def sleep(self, seconds, really_sleep=time.sleep):
        really_sleep(seconds)
        self.advance(seconds)

    def __getattr__(self, name):
        return getattr(time, name)


@pytest.fixture(autouse=True)
def stopwatch(monkeypatch):
    import django_xmlsitemap.db.budget  # noqa: F401

    watch = Stopwatch()
    monkeypatch.setattr(time, "sleep", watch.sleep)
    for name, module in list(sys.modules.items()):
        is_timed = name.startswith("django_xmlsitemap.") and not name.endswith(_REAL)
        if is_timed and vars(module).get("time") is time:
            monkeypatch.setattr(module, "time", watch)
    return watch
