"""A pytest plugin that keeps the tests for which a database server may differ from SQLite.

Most are recognised by how they are written, so a new one needs no entry here.
"""

import re
from functools import cache

import pytest

# These reach the server's locks, COPY or SQL without saying so.
PATHS = (
    "tests/admin/",
    "tests/background/",
    "tests/catalog/entries/",
    "tests/catalog/readers/",
    "tests/catalog/test_state_machine.py",
    "tests/db/",
    "tests/faults/",
    "tests/migrations/",
)
# With these a test commits for real, or starts processes that do.
FIXTURES = {"deployment", "live_server", "postgres", "transactional_db"}


@cache
def _asks_which_database(path):
    return bool(re.search(r"postgres|\.vendor|DATABASE_URL", path.read_text(), re.IGNORECASE))


def _may_differ(item):
    return (
        item.nodeid.startswith(PATHS)
        or _asks_which_database(item.path)
        or item.get_closest_marker("skipif") is not None
        or any(mark.kwargs.get("transaction") for mark in item.iter_markers("django_db"))
        or not FIXTURES.isdisjoint(item.fixturenames)
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not _may_differ(item)])
    items[:] = filter(_may_differ, items)
