import os
import shutil
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("tests.faults.site")

from tests.background.processes import new_database, require  # noqa: E402
from tests.faults.site import Site  # noqa: E402


@pytest.fixture
def site(tmp_path):
    """The site, not yet launched. Its processes end with the test."""
    with ExitStack() as stack:
        yield Site(tmp_path, stack)


@pytest.fixture
def postgres():
    """The URL of the PostgreSQL server."""
    server = os.environ.get("DATABASE_URL", "")
    if not server.startswith("postgres"):
        pytest.skip("Needs a PostgreSQL DATABASE_URL.")
    packages = {name: find_spec(name) for name in ("celery", "redis", "gunicorn", "uvicorn")}
    require({"redis-server": shutil.which("redis-server"), **packages})
    return server


@pytest.fixture
def database(postgres, site):
    """`database()` returns the URL of a new one, which outlasts the site's processes."""
    return lambda **options: site.stack.enter_context(new_database(postgres, **options))
