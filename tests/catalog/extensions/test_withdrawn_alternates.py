"""Translations that are separate rows: in one provider, in two, or on two sites."""

import pytest
from django.db import transaction

from django_xmlsitemap import Url, invalidate, set_rule
from tests.catalog.extensions.reading import assert_mutual, links
from tests.helpers import SITE, bulk_posts, command, crawl, edit, items, post, sync
from tests.testapp.models import Category, Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db(transaction=True)
GERMAN = "https://de.example"


class Rows(Posts):
    """The title is a row's language. Rows with one body are translations, published or not."""

    only = ("en", "de", "fr")
    german = ""

    def get_queryset(self):
        return super().get_queryset().filter(title__in=self.only)

    def location(self, obj):
        return f"{self.german if obj.title == 'de' else SITE}/{obj.slug}/"

    def urls_for(self, obj):
        others = Post.objects.filter(body=obj.body)
        yield Url(self.location(obj), alternates={o.title: self.location(o) for o in others})


class Plain(Pages):
    watch = (Post, Category)

    def urls(self):
        rows = Rows()
        for obj in rows.get_queryset().filter(title="de"):
            yield from rows.urls_for(obj)


@pytest.fixture(params=["one provider", "two providers", "a plain provider", "two sites"])
def crawl_all(request, client, provide, configure):
    configure(MAX_URLS=1)
    hosts = ["site.example"]
    if request.param == "one provider":
        provide(Rows)
    elif request.param == "two sites":
        hosts.append("de.example")
        configure(SITES=[SITE, GERMAN])
        provide(Rows, only=("en", "fr"), german=GERMAN)
        provide(Rows, only=("de",), german=GERMAN, name="german", sites=[GERMAN])
    else:
        provide(Rows, only=("en", "fr"))
        plain = request.param == "a plain provider"
        provide(Plain if plain else Rows, only=("de",), name="german")
    client.defaults["HTTP_HOST"] = hosts[0]

    def run():
        for host in hosts:
            client.get("/sitemap.xml", HTTP_HOST=host)
        return [crawl(client, HTTP_HOST=host) for host in hosts]

    run.is_plain = request.param == "a plain provider"
    return run


@pytest.fixture
def german(clock, crawl_all):
    post("hello", title="en", body="1")
    post("salut", title="fr", body="1")
    return post("hallo", title="de", body="1", category=Category.objects.create())


def silently(row, clock, crawl_all):
    Post.objects.filter(pk=row.pk).update(published=False)
    clock.advance(seconds=61)
    if crawl_all.is_plain:
        sync("german")


def behind_a_backlog(row, *_):
    with transaction.atomic():
        invalidate(Post, [other.pk for other in bulk_posts(1_100) if not other.title])
        edit(row, published=False)


WAYS = {
    "signal": lambda row, *_: edit(row, published=False),
    "related": lambda row, *_: row.category.delete() and row.delete(),
    "rule": lambda *_: set_rule(path="/hallo/", include=False),
    "silently": silently,
    "backlog": behind_a_backlog,
}


@pytest.mark.parametrize("way", WAYS)
def test_a_withdrawn_page_is_no_alternate(client, clock, crawl_all, german, way):
    file = crawl_all()[0].file_of("/hello/")
    client.get(file.path)
    assert set(links(file.urls[0])) == {"en", "de", "fr"}

    WAYS[way](german, clock, crawl_all)
    (url,) = items(client.get(file.path, headers={"If-None-Match": file.etag}))
    assert links(url) == {"en": "/hello/", "fr": "/salut/"}
    assert url.lastmod == file.urls[0].lastmod
    maps = crawl_all()
    assert maps[0].file_of("/hello/").modified > file.modified
    assert_mutual(*maps)


def test_sets_stay_mutual_as_translations_come_move_and_return(crawl_all, clock):
    def english():
        assert_mutual(*(maps := crawl_all()))
        return {code: url.split("/")[-2] for code, url in links(maps[0]["/hello/"]).items()}

    post("hello", title="en", body="1")
    assert english() == {}
    german = post("hallo", title="de", body="1")
    assert english() == {"en": "hello", "de": "hallo"}
    edit(german, slug="servus")
    assert english() == {"en": "hello", "de": "servus"}
    edit(german, published=False)
    assert english() == {}
    edit(german, published=True)
    assert english() == {"en": "hello", "de": "servus"}

    Post.objects.bulk_create([Post(slug="salut", title="fr", body="1")])
    clock.advance(minutes=11)
    command("run")
    assert english() == {"en": "hello", "de": "servus", "fr": "salut"}


def test_a_page_that_leaves_its_set_is_no_longer_named(client, provide):
    provide(Rows)
    post("hello", title="en", body="1")
    german = post("hallo", title="de", body="1")
    assert links(crawl(client)["/hello/"])
    edit(german, body="2")
    assert links(crawl(client)["/hello/"]) == {}


def test_an_alternate_of_ours_that_no_provider_gives_is_not_written(client, provide):
    alternates = {"de": "/nowhere/", "fr": "https://other.example/"}
    provide(Pages, pages=[Url("/a/", alternates=alternates)])
    assert set(links(crawl(client)["/a/"])) == {"en", "fr"}
