"""A pytest plugin that marks the tests to run on a database server, for `-m` to choose from.

`asks_for_server` is on those that say so themselves. `may_differ` is also on all others for which
a server may differ from SQLite. Most are recognised by how they are written, so a new one needs no
entry here.
"""

import re
from functools import cache

# These reach the server's locks, COPY or SQL without saying so.
PATHS = (
    "tests/admin/",
    "tests/background/",
    "tests/catalog/entries/",
    "tests/catalog/readers/",
    "tests/catalog/test_state_machine.py",
    "tests/faults/",
    "tests/features/service/test_sets.py",
)
# With these a test commits for real, or starts processes that do.
COMMITTING = {"live_server", "transactional_db"}


@cache
def _asks_which_database(path):
    return bool(re.search(r"postgres|\.vendor|DATABASE_URL", path.read_text(), re.IGNORECASE))


def _asks_for_server(item):
    return (
        _asks_which_database(item.path)
        or item.nodeid.startswith("tests/db/")
        or item.get_closest_marker("migrations") is not None
        or not {"deployment", "postgres"}.isdisjoint(item.fixturenames)
    )


def _may_differ(item):
    return (
        _asks_for_server(item)
        or item.nodeid.startswith(PATHS)
        or item.get_closest_marker("skipif") is not None
        or any(mark.kwargs.get("transaction") for mark in item.iter_markers("django_db"))
        or not COMMITTING.isdisjoint(item.fixturenames)
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "asks_for_server: names a database server, or migrates")
    config.addinivalue_line("markers", "may_differ: may have another result than on SQLite")


def pytest_itemcollected(item):
    if _asks_for_server(item):
        item.add_marker("asks_for_server")
    if _may_differ(item):
        item.add_marker("may_differ")
