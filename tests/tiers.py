"""Marks that let `make test` and `.ci/run` choose their tests. A plain `pytest` runs them all."""

import gc
from itertools import groupby

import pytest

MARKS = {
    "slow": "left to .ci/run --full",
    "slow_cases": "all but its first and last cases are slow",
    "migrations": "needs a test database that was made by migrations",
}


def pytest_configure(config):
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_itemcollected(item):
    if item.nodeid.startswith("tests/migrations/"):
        item.add_marker("migrations")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """This comes before the tests are shuffled, or chosen by their marks."""
    marked = (item for item in items if item.get_closest_marker("slow_cases"))
    for _, cases in groupby(marked, lambda item: item.function):
        for item in list(cases)[1:-1]:
            item.add_marker("slow")
    for item in filter(_needs_migrations, items if config.getoption("nomigrations") else ()):
        item.add_marker(pytest.mark.skip("Needs migrations."))
    # Or the collector would look through all the imported libraries again and again.
    gc.freeze()
    return (yield)


def _needs_migrations(item):
    return item.get_closest_marker("migrations") is not None


@pytest.fixture(scope="session")
def django_db_use_migrations(request):
    """Make the tables straight from the models, unless a test of this run needs migrations."""
    wanted = any(map(_needs_migrations, request.session.items))
    return wanted and not request.config.getoption("nomigrations")
