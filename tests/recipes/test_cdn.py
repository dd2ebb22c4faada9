from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.urls import get_resolver

from django_xmlsitemap import Url
from django_xmlsitemap.signals import files_changed
from django_xmlsitemap.testing import listed_urls
from tests.helpers import SITE, bulk_posts, command, crawl, edit, post
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db(transaction=True)
FORMATS = ("xml", "xml.gz", "txt", "html")


@pytest.fixture
def purged():
    found = []

    def receiver(site, urls, **kwargs):
        if not connection.in_atomic_block:
            found.extend(urls)

    files_changed.connect(receiver)
    yield found
    files_changed.disconnect(receiver)


def every_document(client):
    stems = [file.path.removesuffix(".xml") for file in crawl(client).files]
    paths = [f"{stem}.{suffix}" for stem in [*stems, "/sitemap"] for suffix in FORMATS]
    return {path: client.get(path).content for path in [*paths, "/sitemap.atom", "/sitemap.rss"]}


@pytest.mark.slow
def test_whatever_changes_is_named(provide, configure, client, clock, purged):
    configure(MAX_URLS=2)
    provide(Posts)
    both = {"en": "/en/", "de": "/de/"}
    english = provide(Pages, name="en", pages=[Url("/en/", alternates=both)])
    german = provide(Pages, name="de", pages=[Url("/de/", alternates=both)])
    posts = bulk_posts(7, updated_at=clock.ago(days=9))
    changes = [
        lambda: edit(posts[0], published=False),
        posts[1].delete,
        lambda: edit(posts[2], title="New", updated_at=clock.ago(days=1)),
        lambda: post("new"),
        lambda: Post.objects.filter(slug="p4").update(published=False),
        lambda: (setattr(german, "pages", []), command("sync", "de")),
        lambda: configure(PRIORITY=False),
        lambda: configure(MAX_URLS=1),
        lambda: provide.remove(english),
        lambda: provide(Pages, pages=["/about/"]),
    ]
    for number, change in enumerate(changes):
        cached = every_document(client)
        purged.clear()
        change()
        clock.advance(minutes=2)
        command("run")
        named = set(purged)
        stale = {SITE + path for path, body in cached.items() if client.get(path).content != body}
        assert stale, number
        assert stale <= named, number


def test_only_the_changed_file_is_named_in_each_routed_format(provide, configure, purged):
    configure(MAX_URLS=2, SITES=[{"URL": SITE, "SITEMAP_URL": "https://maps.example/en/"}])
    provide(Posts)
    first = bulk_posts(6)[0]
    command("run")
    purged.clear()
    command("sync")
    assert purged == []
    first.delete()
    command("run")
    names = [f"sitemap-posts-1.{suffix}" for suffix in FORMATS]
    names += [f"sitemap.{suffix}" for suffix in (*FORMATS, "atom", "rss")]
    names.append("llms.txt")  # The project may have routed it.
    assert purged == [f"{d}/{name}" for name in names for d in ("https://maps.example/en", SITE)]
    assert all(get_resolver().resolve(f"/{name}") for name in names[:-1])


def test_a_rollback_staging_and_listed_urls_send_nothing(provide, configure, purged):
    provide(Posts)
    post("a")
    with transaction.atomic():
        command("sync")
        transaction.set_rollback(True)
    listed_urls()
    configure(STAGING=True)
    post("b")
    command("run")
    assert purged == []


def test_a_failing_receiver_harms_nothing(provide, client, caplog, request):
    def broken(**kwargs):
        raise OSError("The CDN is down.")

    files_changed.connect(broken)
    purged = request.getfixturevalue("purged")
    provide(Posts)
    post("a")
    try:
        assert crawl(client).paths == {"/blog/a/"}
    finally:
        files_changed.disconnect(broken)
    assert f"{SITE}/sitemap.xml" in purged
    assert "The CDN is down." in caplog.text


def test_cache_headers(provide, configure, client):
    configure(SHARED_CACHE_FOR=timedelta(days=1), STALE_IF_ERROR=60)
    provide(Posts)
    post("a")
    shared = "public, max-age=0, s-maxage=86400, stale-if-error=60"
    for path in every_document(client):
        response = client.get(path)
        assert response["Cache-Control"] == shared
        again = client.get(path, headers={"If-None-Match": response["ETag"]})
        assert (again.status_code, again["Cache-Control"]) == (304, shared)
    for never_purged in ("/sitemap.html?page=1", "/sitemap.css"):
        assert "s-maxage" not in client.get(never_purged)["Cache-Control"]


def test_errors_are_not_kept(provide, configure, client):
    configure(CACHE_FOR=60, SHARED_CACHE_FOR=60, STALE_IF_ERROR=60)
    empty = provide(Posts)
    responses = [client.get("/sitemap.xml"), client.get("/sitemap-posts-9.xml")]
    provide.remove(empty)
    configure(SITES=[{"NAME": "new", "URL": SITE}])
    provide(Posts, get_queryset=lambda self: 1 / 0)
    responses.append(client.get("/sitemap.xml"))
    assert [response.status_code for response in responses] == [404, 404, 503]
    assert {response["Cache-Control"] for response in responses} == {"max-age=0, no-store"}
