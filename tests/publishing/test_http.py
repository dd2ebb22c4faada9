import gzip
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.helpers import bulk_posts, crawl, items, parse, post, writes
from tests.testapp.models import Post
from tests.testapp.providers import Posts

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


@pytest.fixture
def file(client, provide, clock):
    provide(Posts)
    bulk_posts(5)
    (file,) = crawl(client).files
    clock.advance(seconds=5)
    return file.path


@pytest.fixture(params=["index", "file"])
def path(request, file):
    return "/sitemap.xml" if request.param == "index" else file


def test_a_sitemap_is_xml_kept_out_of_search_results(client, path):
    response = client.get(path)
    assert response["Content-Type"].startswith("application/xml")
    assert "noindex" in response["X-Robots-Tag"]
    assert "Content-Encoding" not in response
    assert not response.cookies


def test_caches_must_ask_again_unless_cache_for_is_set(client, path, configure):
    control = client.get(path)["Cache-Control"]
    assert "max-age=0" in control or "no-cache" in control
    configure(CACHE_FOR=timedelta(minutes=5))
    assert "max-age=300" in client.get(path)["Cache-Control"]


@pytest.mark.parametrize("middleware", [[], ["django.middleware.gzip.GZipMiddleware"]])
def test_gzip_in_transit_is_applied_once(path, settings, middleware):
    settings.MIDDLEWARE = [*middleware, *settings.MIDDLEWARE]
    client = Client()
    plain = client.get(path)
    packed = client.get(path, headers={"Accept-Encoding": "br, gzip"})
    assert packed["Content-Encoding"] == "gzip"
    assert gzip.decompress(packed.getvalue()) == plain.getvalue()
    assert "Accept-Encoding" in plain["Vary"]
    assert "Accept-Encoding" in packed["Vary"]
    assert packed["ETag"] != plain["ETag"] or plain["ETag"].startswith("W/")


@pytest.mark.parametrize("accepted", ["identity", "gzip;q=0", "br", ""])
def test_gzip_is_not_sent_to_a_client_that_refuses_it(client, file, accepted):
    response = client.get(file, headers={"Accept-Encoding": accepted})
    assert "Content-Encoding" not in response
    assert len(parse(response.getvalue())) == 5


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
@pytest.mark.parametrize(
    ("validator", "condition"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")]
)
def test_a_validator_holds_until_the_body_changes(client, path, validator, condition, encoding):
    headers = {"Accept-Encoding": encoding}
    first = client.get(path, headers=headers)
    headers[condition] = first[validator]
    unchanged = client.get(path, headers=headers)
    assert (unchanged.status_code, unchanged.getvalue()) == (304, b"")
    assert unchanged["ETag"] == first["ETag"]
    Post.objects.first().delete()
    assert client.get(path, headers=headers).status_code == 200


def test_no_validator_covers_two_bodies_of_one_second(client, path, clock):
    seen = []
    for row in Post.objects.all()[:4]:
        row.delete()
        seen.append(client.get(path))
    Post.objects.create(slug="last")
    client.get("/sitemap.xml")
    assert len({response["ETag"] for response in seen}) == 4
    for _ in range(2):
        for response in seen:
            if "Last-Modified" in response:
                since = {"If-Modified-Since": response["Last-Modified"]}
                assert client.get(path, headers=since).status_code == 200
        clock.advance(seconds=10)
    assert "Last-Modified" in client.get(path)


def test_the_indexs_validators_change_when_a_file_leaves_it(client, provide, configure, clock):
    configure(MAX_URLS=1)
    provide(Posts)
    a, _ = post("a"), post("b")
    crawl(client)
    clock.advance(seconds=5)
    before = client.get("/sitemap.xml")
    a.delete()
    for headers in (
        {"If-None-Match": before["ETag"]},
        {"If-Modified-Since": before["Last-Modified"]},
    ):
        assert len(items(client.get("/sitemap.xml", headers=headers))) == 1


def test_head_gives_the_headers_of_get(client, path):
    get, head = client.get(path), client.head(path)
    assert (head.status_code, head.getvalue()) == (200, b"")
    for name in ("ETag", "Content-Type", "Content-Length", "X-Robots-Tag"):
        assert head[name] == get[name]


def test_other_methods_are_refused(client, path):
    assert client.post(path).status_code == 405


@pytest.mark.parametrize("name", ["If-None-Match", "If-Modified-Since", "Accept-Encoding"])
def test_a_malformed_header_is_ignored(client, path, name):
    assert client.get(path, headers={name: 'gzip;q=x, "'}).status_code == 200


@pytest.mark.parametrize(
    "name",
    ["nobody-1", "posts-999", "posts-0", "posts-01", "posts", "posts-" + "9" * 30, "%00-1", "é-1"],
)
def test_an_unknown_file_is_a_quick_404_that_is_only_counted(client, file, name):
    post("waiting")
    with CaptureQueriesContext(connection) as queries:
        assert client.get(f"/sitemap-{name}.xml").status_code == 404
    assert [sql for sql in writes(queries) if "xmlsitemap_fetch" not in sql] == []
    assert len([query for query in queries if "SAVEPOINT" not in query["sql"]]) <= 3


def test_an_unknown_file_does_not_start_the_first_build(client, provide):
    provide(Posts)
    post("a")
    with CaptureQueriesContext(connection) as queries:
        assert client.get("/sitemap-posts-7.xml").status_code == 404
    assert [sql for sql in writes(queries) if "xmlsitemap_fetch" not in sql] == []


def test_the_projects_later_routes_still_work(client):
    assert client.get("/humans.txt").getvalue() == b"A page of the project."


def test_the_index_can_be_reversed():
    assert reverse("xmlsitemap:index") == "/sitemap.xml"
