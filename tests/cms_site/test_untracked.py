from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap.testing import listed_urls


def test_untracked_edits_record_nothing_and_are_still_listed(tree, editor, settings):
    settings.XMLSITEMAP = {**settings.XMLSITEMAP, "TRACK_CHANGES": False}
    before = listed_urls()
    with CaptureQueriesContext(connection) as queries:
        editor.change(tree["docs"], slug="manual")
    assert not [query for query in queries if "xmlsitemap" in query["sql"]]
    assert before != listed_urls() == sorted(url.replace("/docs/", "/manual/") for url in before)
