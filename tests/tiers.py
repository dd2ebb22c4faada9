"""Marks that let `make test` and `.ci/run` choose their tests. A plain `pytest` runs them all."""

import gc
from itertools import groupby

import pytest

MARKS = {
    "slow": "left to .ci/run --full",
    "further_case": "neither the first nor the last case of a test that uses the database",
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
    for _, cases in groupby(filter(_uses_database, items), lambda item: item.function):
        for item in list(cases)[1:-1]:
            item.add_marker("further_case")
    for item in filter(_needs_migrations, items if config.getoption("nomigrations") else ()):
        item.add_marker(pytest.mark.skip("Needs migrations."))
    # Or the collector would look through all the imported libraries again and again.
    gc.freeze()
    return (yield)


def _uses_database(item):
    fixtures = {"db", "transactional_db"}.intersection(item.fixturenames)
    return bool(fixtures or item.get_closest_marker("django_db"))


def _needs_migrations(item):
    return item.get_closest_marker("migrations") is not None


@pytest.fixture(scope="session")
def django_db_use_migrations(request):
    """Make the tables straight from the models, unless a test of this run needs migrations."""
    wanted = any(map(_needs_migrations, request.session.items))
    return wanted and not request.config.getoption("nomigrations")
