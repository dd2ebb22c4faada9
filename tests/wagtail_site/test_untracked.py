from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap.testing import listed_urls


def test_untracked_edits_query_nothing_of_ours_and_are_still_listed(press, configure):
    def rename(slug):
        press.news.slug = slug
        with CaptureQueriesContext(connection) as queries:
            press.news.save()
        return [query["sql"] for query in queries]

    listed_urls()
    rename("warm")
    tracked = rename("tracked")
    configure(TRACK_CHANGES=False)
    untracked = rename("latest")
    assert not [sql for sql in untracked if "xmlsitemap" in sql]
    # Nor is the page's former slug looked up.
    assert len(untracked) < len([sql for sql in tracked if "xmlsitemap" not in sql])
    assert "https://site.example/en/latest/story/" in listed_urls()
