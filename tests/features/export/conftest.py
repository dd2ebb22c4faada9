import gc

import pytest

from tests.features.export.storages import Bucket
from tests.helpers import bulk_posts, command
from tests.testapp.providers import Posts


@pytest.fixture
def collect_garbage():
    """For a test that ignores a library's ResourceWarning, which would else fail a later test."""
    yield
    gc.collect()


@pytest.fixture
def export_to(settings, configure):
    """`export_to(backend, **options)` sets EXPORT_STORAGE."""

    def use(backend, **options):
        settings.STORAGES = {**settings.STORAGES, "maps": {"BACKEND": backend, "OPTIONS": options}}
        configure(EXPORT_STORAGE="maps")

    return use


@pytest.fixture
def bucket(db, export_to, configure, provide, clock):
    """A `Bucket` to which six posts have been exported, two to a file."""
    configure(MAX_URLS=2)
    provide(Posts)
    bulk_posts(6)
    Bucket.reset()
    export_to("tests.features.export.storages.Bucket")
    command("run")
    Bucket.log.clear()
    return Bucket
