from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import explain
from tests.helpers import blog, bulk_posts, command, crawl, post, sync, writes
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


class Terminal(StringIO):
    def isatty(self):
        return True


def test_run_leaves_nothing_for_a_request_to_store(client, provide):
    read = []
    provide(Posts, location=lambda self, obj: read.append(obj) or obj.get_absolute_url())
    post("a")
    command("run")
    post("b")
    command("run")
    read.clear()
    command("run")
    assert read == []
    with CaptureQueriesContext(connection) as queries:
        assert crawl(client).paths == blog("a", "b")
    assert not [sql for sql in writes(queries) if "xmlsitemap_entry" in sql]


def test_sync_counts_what_it_did(provide):
    provide(Posts)
    bulk_posts(6)
    assert sync() == (6, 0, 0)
    Post.objects.filter(slug__in=["p0", "p1"]).update(body="New")
    Post.objects.filter(slug="p2").update(published=False)
    assert sync() == (0, 2, 1)


def test_sync_reads_only_the_named_providers(client, provide):
    first = provide(Pages, name="first", pages=["/a/1/"])
    second = provide(Pages, name="second", pages=["/b/1/"])
    crawl(client)
    first.pages, second.pages = ["/a/2/"], ["/b/2/"]
    assert sync("first") == (1, 0, 1)
    assert sync("second") == (1, 0, 1)


def test_sync_refuses_an_unknown_provider_and_names_the_known(provide):
    provide(Posts)
    with pytest.raises(CommandError, match=r"psots.*posts"):
        sync("psots")


def test_sync_does_the_rest_and_then_fails_when_a_page_did(provide):
    provide(Posts)
    post("a"), post("with/slash")
    output = StringIO()
    with pytest.raises(CommandError) as failure:
        call_command("xmlsitemap_sync", stdout=output, stderr=output)
    assert "1 added" in output.getvalue()
    assert "NoReverseMatch" in output.getvalue() + str(failure.value)


@pytest.mark.parametrize("stream", [Terminal, StringIO])
def test_sync_draws_progress_only_on_a_terminal(provide, monkeypatch, stream):
    provide(Posts)
    post("a")
    output = stream()
    monkeypatch.setattr("sys.stderr", output)
    call_command("xmlsitemap_sync", stdout=output)
    assert ("\r" in output.getvalue()) == output.isatty()


def test_status_names_the_site_and_counts_each_providers_pages(provide):
    provide(Posts)
    provide(Pages, pages=[f"/{n}/" for n in range(73)])
    bulk_posts(87)
    assert "posts" in command("status")
    command("run")
    output = command("status")
    assert "https://site.example" in output
    assert any("posts" in line and "87" in line for line in output.splitlines())
    assert any("pages" in line and "73" in line for line in output.splitlines())


def test_explain_prints_the_reason(provide):
    provide(Posts)
    post("a")
    command("run")
    for url in ("/blog/a/", "/unknown/"):
        assert explain(url).reason in command("explain", url)


@pytest.mark.django_db(databases=["default", "other"])
def test_the_migrations_match_the_models(settings):
    settings.MIGRATION_MODULES = {}
    output = StringIO()
    call_command("makemigrations", "xmlsitemap", dry_run=True, stdout=output)
    assert "No changes" in output.getvalue()
