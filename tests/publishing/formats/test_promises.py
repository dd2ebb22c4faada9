"""What holds for the XML holds in every format."""

import gzip
from datetime import timedelta

import pytest
from django.db.models import Sum

from django_xmlsitemap import Url, invalidate, set_rule
from django_xmlsitemap.features.statistics.models import Fetch
from tests.helpers import SITE, bulk_posts, crawl, edit, post
from tests.publishing.formats.reading import FORMATS, OF_A_FILE, OF_THE_SITE, locs, read, route
from tests.testapp.models import Category, Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
every_format = pytest.mark.parametrize("path", [route(name) for name in FORMATS])
every_route = pytest.mark.parametrize(
    "path", [*map(route, FORMATS), "/sitemap.html", "/sitemap.xml.gz"]
)


def urls(*slugs):
    return [f"{SITE}/blog/{slug}/" for slug in slugs]


@pytest.fixture
def pages(provide, client, clock):
    provide(Posts)
    made = {
        slug: post(slug, updated_at=clock.ago(days=2), category=Category.objects.create(slug=slug))
        for slug in "abcde"
    }
    crawl(client)
    return made


@every_format
def test_withdrawn_means_gone(client, pages, clock, path):
    left = list("abcde")
    for withdraw in (
        lambda: edit(pages["a"], published=False),
        lambda: edit(pages["b"].category, public=False),
        lambda: set_rule(page=pages["c"], include=False),
        lambda: (Post.objects.filter(slug="d").update(published=False), clock.advance(seconds=61)),
    ):
        assert sorted(locs(client, path)) == urls(*left)
        withdraw()
        left.pop(0)
    assert locs(client, path) == urls("e")


@every_format
def test_withdrawn_means_gone_with_no_time_to_catch_up(client, pages, configure, path):
    configure(REQUEST_BUDGET=timedelta(microseconds=1))
    Post.objects.filter(slug="e").update(published=False)
    invalidate(Post)
    for _ in range(10):
        if (response := client.get(path)).status_code != 503:
            break
        assert response["Retry-After"]
    assert sorted(read(path, response.getvalue())) == urls(*"abcd")


@every_route
def test_a_validator_stands_for_one_body(client, pages, clock, path):
    first = client.get(path)
    assert client.get(path, headers={"If-None-Match": first["ETag"]}).status_code == 304
    head = client.head(path)
    assert (head.content, head["ETag"]) == (b"", first["ETag"])
    assert head["Content-Length"] == str(len(first.content))
    pages["a"].delete()
    assert client.get(path, headers={"If-None-Match": first["ETag"]}).status_code == 200
    if modified := first.get("Last-Modified"):
        assert client.get(path, headers={"If-Modified-Since": modified}).status_code == 200


def test_no_two_bodies_share_an_etag(client, pages):
    seen = {}
    for name in FORMATS:
        for encoding in ("gzip", "identity"):
            response = client.get(route(name), headers={"Accept-Encoding": encoding})
            assert seen.setdefault(response["ETag"], response.content) == response.content


@every_route
def test_the_bytes_are_the_same_for_everyone(client, admin_client, pages, clock, path):
    plain = client.get(path)
    clock.advance(seconds=5)
    other = admin_client.get(path, headers={"Accept-Language": "ar", "Host": "app:8000"})
    assert other.content == plain.content
    assert "noindex" in plain["X-Robots-Tag"]
    assert client.post(path).status_code == 405


@every_route
def test_fetches_are_counted(client, pages, path):
    Fetch.objects.all().delete()
    client.get(path)
    client.get(path)
    counted = Fetch.objects.filter(kind=Fetch.Kind.FILE).values_list("file", "status")
    assert list(counted.annotate(n=Sum("requests"))) == [(path[1:], 200, 2)]


@every_route
def test_an_empty_site_answers_in_words(client, provide, path):
    provide(Posts)
    response = client.get(path)
    assert (response.status_code, response["Content-Type"][:10]) == (404, "text/plain")


@pytest.mark.parametrize("name", [*OF_THE_SITE, "sitemap.html", "sitemap.xml.gz"])
def test_a_first_map_is_never_served_in_part(client, provide, name):
    def urls(self):
        yield Url("/a/")
        raise RuntimeError

    provide(Pages, urls=urls)
    assert client.get(f"/{name}").status_code == 503


@every_format
def test_urls_are_encoded_once(client, provide, clock, path):
    given = ["/find/?a=1&b=2", "/thé/", "/%3Cb%3E%08/", "https://other.example/"]
    provide(Pages, name="posts", pages=[Url(loc, lastmod=clock.ago(days=1)) for loc in given])
    crawl(client)
    expected = {f"{SITE}/find/?a=1&b=2", f"{SITE}/th%C3%A9/", f"{SITE}/%3Cb%3E%08/"}
    assert set(locs(client, path)) == expected


def test_a_file_that_has_gone_is_gone_in_every_format(client, provide, configure):
    provide(Posts)
    configure(MAX_URLS=2)
    last = bulk_posts(5)[-1]
    stem = crawl(client).file_of("/blog/p4/").path.removesuffix(".xml")
    assert all(locs(client, stem + name) == urls("p4") for name in OF_A_FILE)
    edit(last, published=False)
    assert {client.get(stem + name).status_code for name in OF_A_FILE} == {404}
    assert stem[1:] not in client.get("/sitemap.html").text


@pytest.mark.parametrize("encoding", ["gzip, br", ""])
@pytest.mark.parametrize("path", ["/sitemap.xml", "/sitemap-posts-1.xml"])
def test_packed_once_behind_gzip_middleware(client, settings, provide, configure, path, encoding):
    settings.MIDDLEWARE = ["django.middleware.gzip.GZipMiddleware", *settings.MIDDLEWARE]
    provide(Posts)
    bulk_posts(40)
    crawl(client)
    xml = client.get(path).content
    archive = client.get(f"{path}.gz", headers={"Accept-Encoding": encoding})
    assert archive["Content-Type"] == "application/gzip"
    assert "Content-Encoding" not in archive
    assert gzip.decompress(archive.content) == xml
    sent = client.get(path, headers={"Accept-Encoding": encoding})
    assert (gzip.decompress(sent.content) if encoding else sent.content) == xml


@pytest.mark.parametrize("name", FORMATS)
def test_each_site_shows_its_own_urls(client, provide, configure, clock, name):
    hosted = {"URL": "https://b.example", "SITEMAP_URL": "https://maps.example/b/"}
    configure(SITES=[SITE, f"{SITE}/shop/", hosted])
    at = clock.ago(days=1)
    provide(
        Pages, name="posts", sites="__all__", urls=lambda s: [Url(f"{s.site.url}a", lastmod=at)]
    )
    for host, directory, loc in [
        ("site.example", "/", f"{SITE}/a"),
        ("site.example", "/shop/", f"{SITE}/shop/a"),
        ("maps.example", "/b/", "https://b.example/a"),
    ]:
        crawl(client, f"{directory}sitemap.xml", headers={"Host": host})
        assert locs(client, route(name, directory), headers={"Host": host}) == [loc]
    assert client.get(route(name), headers={"Host": "c.example"}).status_code == 404
