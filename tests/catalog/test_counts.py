"""The totals that screens show in place of counting. `tests/count_guard.py` checks them too."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import set_rule
from tests.helpers import bulk_posts, command, crawl, edit, post, sync, writes
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db


def urls():
    (site,) = json.loads(command("status", "--json"))["sites"]
    return {state: count for state, count in site["urls"].items() if count}


def test_the_status_counts_without_reading_entries(provide):
    provide(Posts)
    bulk_posts(3)
    set_rule(page=post("out"), include=False)
    sync()
    with CaptureQueriesContext(connection) as queries:
        assert urls() == {"listed": 3, "excluded": 1}
    assert not [
        query for query in queries if "xmlsitemap_entry" in query["sql"].replace("entrycount", "")
    ]


def test_an_edit_that_changes_no_total_writes_none(provide, client):
    provide(Posts)
    page = post("a")
    sync()
    edit(page, slug="b")
    with CaptureQueriesContext(connection) as queries:
        assert crawl(client).paths == {"/blog/b/"}
    assert not [sql for sql in writes(queries) if "entrycount" in sql]
