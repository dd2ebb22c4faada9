"""What a form does to untouched content is not a change."""

from datetime import UTC, datetime

import pytest

from django_xmlsitemap.models import Entry
from tests.helpers import crawl, edit, post, sync
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db

WHEN = datetime(2026, 1, 2, 3, 4, 5, 678, tzinfo=UTC)
FIELDS = {"content_fields": ("title", "body", "publish_at")}


def nested(self, obj):
    return {"text": (text for text in (obj.title, obj.body)), "at": obj.publish_at}


def history():
    return Entry.objects.values_list("lastmod", "changed_at", "change_count").get()


@pytest.mark.parametrize(
    "test",
    [
        FIELDS,
        FIELDS | {"location_pattern": "/blog/{slug}/"},
        {"content_fields": (), "lastmod_field": None},
        {"fingerprint": nested},
    ],
)
def test_only_a_real_edit_counts(provide, client, clock, test):
    provide(Posts, **test)
    page = post("a", title=" Tea ", body="One\ntwo\n", publish_at=WHEN)
    crawl(client)
    before = history()
    clock.advance(hours=2)
    edit(page, title="Tea", body="One\r\ntwo", publish_at=WHEN.replace(microsecond=0))
    crawl(client)
    sync()
    assert history() == before
    edit(page, body="One\r\n\r\ntwo")
    crawl(client)
    assert history()[2] == before[2] + 1
