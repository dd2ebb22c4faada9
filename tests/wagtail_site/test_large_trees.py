"""What a tree of thousands of pages costs."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from press.models import Article
from wagtail.models import Page, PageViewRestriction

from tests.helpers import command, sync

pytestmark = pytest.mark.slow


def grow(parent, count, **fields):
    """Add live articles without Wagtail's dozens of queries for each."""
    parent.refresh_from_db()
    Page.objects.bulk_create(
        Page(
            title=f"P{n}",
            slug=f"p{n}",
            path=Page._get_path(parent.path, parent.depth + 1, n + 1),
            depth=parent.depth + 1,
            url_path=f"{parent.url_path}p{n}/",
            content_type=parent.content_type,
            locale_id=parent.locale_id,
            **{name: values[n] for name, values in fields.items()},
        )
        for n in range(count)
    )
    Page.objects.filter(pk=parent.pk).update(numchild=count)
    pages = list(Page.objects.child_of(parent))
    with connection.cursor() as cursor:
        insert = "INSERT INTO press_article (page_ptr_id, body) VALUES (%s, '[]')"
        cursor.executemany(insert, [[page.pk] for page in pages])
    return pages


@pytest.fixture
def reads(monkeypatch):
    """The slugs of the articles whose URLs were asked for."""
    slugs = []

    def get_sitemap_urls(self, request):
        slugs.append(self.slug)
        return Page.get_sitemap_urls(self, request)

    monkeypatch.setattr(Article, "get_sitemap_urls", get_sitemap_urls)
    return slugs


def test_queries_grow_by_batches_and_a_publish_reads_one_page(press, reads):
    french = press.translate(press.home, press.fr, "accueil")
    pages = grow(press.about, 1000)
    keys = [page.translation_key for page in pages]
    grow(press.translate(press.about, press.fr, "nous"), 1000, translation_key=keys)
    with CaptureQueriesContext(connection) as queries:
        assert sync()[0] == 2007
    assert sum("wagtailcore" in query["sql"] for query in queries) < 40
    assert len(queries) < 300
    assert len(press.crawl().urls) == 2007
    for page in (press.home, french, press.about, pages[5]):
        reads.clear()
        press.publish(page, title="Edited")
        command("run")
        assert reads == [page.slug]
    reads.clear()
    press.publish(press.news, slug="blog")
    command("run")
    assert set(reads) == {"blog", "story", "photo"}


def test_more_restrictions_than_sqlite_takes_conditions(press):
    PageViewRestriction.objects.bulk_create(
        PageViewRestriction(page=page, restriction_type="login")
        for page in grow(press.about, 1200)[1:]
    )
    assert {path for path in press.crawl().paths if "/about/p" in path} == {"/en/about/p0/"}
