"""What a form does to untouched content is not a change."""

from datetime import UTC, datetime

import pytest

from django_xmlsitemap.catalog.readers.pages import digest
from django_xmlsitemap.models import Entry
from django_xmlsitemap.providers.columns import serialise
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


@pytest.mark.parametrize("pattern", [None, "/blog/{slug}/"])
@pytest.mark.parametrize(("body", "changes"), [("One\r\ntwo ", 0), ("Other\r\nwords", 1)])
def test_a_hash_of_release_0_1_is_still_compared(provide, client, clock, pattern, body, changes):
    provide(Posts, location_pattern=pattern)
    page = post("a", title="Tea", body="One\r\ntwo ")
    crawl(client)
    Entry.objects.update(content_hash=digest(serialise([page.title, page.body])))
    before, (file,) = history(), crawl(client).files
    clock.advance(hours=2)
    type(page).objects.update(body=body)
    sync()
    assert (history() == before, history()[2]) == (not changes, before[2] + changes)
    assert (crawl(client).files[0].modified == file.modified) == (not changes)
    edit(page, body=body.replace("\r", "").strip())
    crawl(client)
    assert history()[2] == before[2] + changes
