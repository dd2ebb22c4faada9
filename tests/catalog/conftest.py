from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.catalog.live import urls
from tests.catalog.live.project import Project
from tests.conftest import Clock


@pytest.fixture
def project(provide, settings, configure):
    """A project to deploy. Its clock stands still unless the test moves it."""
    settings.ROOT_URLCONF = urls.__name__
    # No request runs out of time, however busy the machine is.
    configure(REQUEST_BUDGET=timedelta(minutes=10))
    urls.route()
    with time_machine.travel(datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp(), tick=False) as now:
        yield Project(provide, Clock(now))
