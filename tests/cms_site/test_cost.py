"""The work grows by batches, and an edit reads only what it touches."""

from cms.models import Page, PageContent, PageUrl
from django.apps import apps
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap.contrib.djangocms.sitemaps import Pages
from tests.helpers import command, sync


def add_children(parent, numbers, user):
    """Create published pages in bulk, since django CMS takes dozens of queries for each."""
    Page.objects.bulk_create(
        Page(site_id=1, parent=parent, depth=2, path=f"{parent.path}{n:04}") for n in numbers
    )
    pages = list(Page.objects.filter(parent=parent, urls=None))
    Page.objects.filter(pk=parent.pk).update(numchild=numbers.stop)
    PageUrl.objects.bulk_create(
        PageUrl(page=p, site_id=1, language="en", slug=p.pk, path=f"big/{p.pk}", managed=True)
        for p in pages
    )
    PageContent.admin_manager.bulk_create(
        PageContent(page=page, language="en", title="Page", slug=page.pk) for page in pages
    )
    if settings.VERSIONED:
        version = apps.get_model("djangocms_versioning.Version")
        kind = ContentType.objects.get_for_model(PageContent)
        version.objects.bulk_create(
            version(content_type=kind, object_id=pk, created_by=user, state="published", number=1)
            for pk in PageContent.admin_manager.filter(versions=None).values_list("pk", flat=True)
        )


def queries_of_a_sync():
    with CaptureQueriesContext(connection) as queries:
        sync()
    return len(queries)


def test_queries_for_2000_pages_grow_by_batches(editor, visitor):
    big = editor.add("big")
    add_children(big, range(1, 20), editor.user)
    few = queries_of_a_sync()
    add_children(big, range(20, 2000), editor.user)
    many = queries_of_a_sync()
    assert many - few < 200  # This counts the savepoints of each batch.
    crawled = visitor.crawl()
    assert len(crawled.urls) == 2000
    assert visitor.get(crawled.urls[1000].loc).status_code == 200


def test_an_edit_reads_one_page_and_a_new_slug_its_subtree(tree, editor, visitor, monkeypatch):
    read, urls_for = set(), Pages.urls_for

    def recording(self, page):
        read.add(page.pk)
        return urls_for(self, page)

    monkeypatch.setattr(Pages, "urls_for", recording)
    editor.change(tree["docs"], title="Manual")
    command("run")
    assert read == {tree["docs"].pk}
    editor.change(tree["docs"], slug="manual")
    command("run")
    assert read == {tree[name].pk for name in ("docs", "guide", "step")}
