"""Costs do not grow with the number of sites. XMLSITEMAP_TEST_SITES=1000 tries more of them."""

import os

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.features.export.storages import Bucket
from tests.helpers import command, crawl
from tests.testapp.providers import Pages

MANY = int(os.environ.get("XMLSITEMAP_TEST_SITES", "30"))


@pytest.mark.slow
def test_requests_and_idle_runs_make_the_same_queries(db, client, settings, configure, provide):
    provide(Pages, sites="__all__", pages=["/about/"])
    Bucket.reset()
    settings.STORAGES = {
        **settings.STORAGES,
        "maps": {"BACKEND": "tests.features.export.storages.Bucket"},
    }

    def queries(action):
        action()
        connection.queries_log.clear()
        with CaptureQueriesContext(connection) as captured:
            action()
        return len(captured)

    def costs(count):
        configure(SITES=[f"https://s{n}.example" for n in range(count)], EXPORT_STORAGE="maps")
        run = queries(lambda: command("run"))
        return run, queries(lambda: crawl(client, HTTP_HOST=f"s{count - 1}.example"))

    assert costs(1) == costs(MANY)
    assert sum(name.endswith("sitemap.xml") for name in Bucket.files) == MANY
