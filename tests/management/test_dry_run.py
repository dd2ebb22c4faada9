"""`xmlsitemap_sync --dry-run` foretells a deploy, and `check` notices a missing provider."""

import re
from io import StringIO

import pytest
from django.core.checks import run_checks
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import set_rule
from tests.helpers import SITE, bulk_posts, command, crawl, post, sync
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def dry_run(*providers, fails=None):
    """Return the lines before the totals. Nothing but plain reads may reach the database."""
    output = StringIO()
    arguments = ["xmlsitemap_sync", "--dry-run", *providers]
    with CaptureQueriesContext(connection) as queries:
        if fails:
            with pytest.raises(CommandError, match=fails):
                call_command(*arguments, stdout=output, stderr=StringIO())
        else:
            call_command(*arguments, stdout=output, stderr=StringIO())
    for query in queries:
        assert re.match(r"\s*SELECT|(RELEASE |ROLLBACK TO )?SAVEPOINT", query["sql"])
        assert not re.search(r"FOR (NO KEY )?UPDATE|xmlsitemap_lease", query["sql"])
    *lines, totals = output.getvalue().replace(SITE, "").splitlines()
    add, move, remove = (
        sum(f": {k} " in line for line in lines) for k in ("add", "move", "remove")
    )
    assert totals == f"Would add {add:,}, move {move:,} and remove {remove:,}. Nothing was stored."
    return lines


@pytest.fixture
def posts(provide):
    provider = provide(Posts)
    post("a"), post("b")
    sync()
    return provider


def test_before_the_first_build_everything_is_added(provide):
    provide(Posts)
    post("a")
    assert dry_run() == ["posts: add /blog/a/"]


def test_added_moved_and_removed_pages(posts, client):
    assert dry_run() == []
    Post.objects.filter(slug="a").update(slug="z")
    Post.objects.filter(slug="b").update(published=False)
    post("c")
    assert dry_run() == [
        "posts: add /blog/c/",
        "posts: move /blog/a/ -> /blog/z/",
        "posts: remove /blog/b/",
    ]
    sync()
    assert crawl(client).paths == {"/blog/c/", "/blog/z/"}
    assert dry_run() == []


def test_a_new_provider_and_one_that_is_left_out(posts, provide):
    provide.remove(posts)
    provide(Pages, pages=["/about/", "/blog/b/"])
    assert dry_run() == ["pages: add /about/", "posts: remove /blog/a/"]
    assert dry_run("pages") == ["pages: add /about/"]


def test_a_renamed_provider_changes_no_url(posts, provide):
    provide.remove(posts)
    provide(Posts, name="articles")
    assert dry_run() == []


def test_pages_that_swap_their_urls_change_none(posts):
    posts.location = lambda self, obj: {"a": "/blog/b/", "b": "/blog/a/"}[obj.slug]
    assert dry_run() == []


def test_a_new_domain_moves_every_page(posts, provide, configure):
    provide(Pages, pages=["/about/"])
    sync()
    configure(SITES=["https://new.example"])
    assert dry_run() == [
        "pages: move /about/ -> https://new.example/about/",
        "posts: move /blog/a/ -> https://new.example/blog/a/",
        "posts: move /blog/b/ -> https://new.example/blog/b/",
    ]


def test_a_site_that_comes_and_one_that_goes(provide, configure):
    provide(Pages, pages=["/a/"], sites="__all__")
    configure(SITES=[SITE, "https://de.example"])
    sync()
    configure(SITES=[SITE, "https://fr.example"])
    assert dry_run() == ["pages: add https://fr.example/a/", "pages: remove https://de.example/a/"]


def test_rules_apply(posts):
    set_rule(path="/private/*", include=False)
    set_rule(page=post("c"), include=False)
    posts.location = lambda self, obj: "/private/a/" if obj.slug == "a" else f"/blog/{obj.slug}/"
    assert dry_run() == ["posts: remove /blog/a/"]


def test_a_page_that_raises_keeps_its_url_and_fails_the_command(posts):
    Post.objects.filter(slug="a").update(slug="with/slash")
    (line,) = dry_run(fails="1 of the pages failed")
    assert re.match(r"posts: page failed \d+: NoReverseMatch", line)


def test_a_provider_that_raises_half_way_keeps_its_urls(provide):
    def urls(self):
        yield from (f"/new/{number}/" for number in range(1_001))
        raise OSError("The feed is down.")

    pages = provide(Pages, pages=["/about/"])
    sync()
    pages.urls = urls
    assert dry_run(fails="1 of the providers failed") == [
        "pages: provider failed OSError: The feed is down."
    ]


def test_more_rows_than_a_batch(provide, monkeypatch):
    monkeypatch.setattr("django_xmlsitemap.db.bulk.BATCH", 100)
    provide(Posts, location_pattern="/blog/{slug}/")
    bulk_posts(1_002)
    sync()
    Post.objects.filter(slug="p1001").update(slug="last")
    assert dry_run() == ["posts: move /blog/p1001/ -> /blog/last/"]


def test_a_syncs_warnings_are_shown(provide):
    provide(Posts, location_pattern="/news/{slug}/")
    post("a")
    warning, added = dry_run()
    assert re.fullmatch(r"posts: warning .* \[pattern-differs\]", warning)
    assert added == "posts: add /news/a/"


def test_an_excluded_page_that_raises_stays_out(posts):
    set_rule(path="/blog/a*", include=False)
    sync()
    Post.objects.filter(slug="a").update(slug="with/slash")
    (line,) = dry_run(fails="1 of the pages failed")
    assert "page failed" in line


def test_an_unknown_provider_is_refused(posts):
    with pytest.raises(CommandError, match=r"psots.*posts"):
        command("sync", "--dry-run", "psots")


def test_no_provider_is_reported(provide, configure):
    def reports():
        return [
            "xmlsitemap.W005" in [message.id for message in run_checks(tags=["xmlsitemap"])],
            "No provider is registered" in command("sync"),
            "No provider is registered" in command("sync", "--dry-run"),
        ]

    assert all(reports())
    provider = provide(Posts)
    assert not any(reports())
    provide.remove(provider)
    configure(API_TOKENS={"shop": {"TOKEN": "t" * 30, "SITES": ["default"]}})
    assert not any(reports())
