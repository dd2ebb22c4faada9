"""An independent crawler goes from Django's robots.txt to a static server, and to S3."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.files.storage import storages
from django.urls import path
from django.utils import timezone

from django_xmlsitemap import Image, News, Url, views
from tests import urls
from tests.helpers import blog, bulk_posts, command
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

tree = pytest.importorskip("usp.tree")

urlpatterns = [path("robots.txt", views.robots_txt), *urls.urlpatterns]
pytestmark = [
    pytest.mark.urls(__name__),
    # The crawler leaves its sessions and temporary files to the garbage collector.
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
    pytest.mark.usefixtures("collect_garbage"),
]


@pytest.fixture
def check_host(live_server, transactional_db, configure, provide, monkeypatch):
    """`check_host(url, export)` exports twice, and crawls after each time."""
    monkeypatch.setenv("no_proxy", "*")
    site = live_server.url

    def crawl():
        found = tree.sitemap_tree_for_homepage(site, use_known_paths=False)
        pages = {page.url.removeprefix(site): page for page in found.all_pages()}
        return pages, [sitemap.url for sitemap in found.all_sitemaps()]

    def check(sitemap_url, export):
        configure(SITES=[{"URL": site, "SITEMAP_URL": sitemap_url}], MAX_URLS=10)
        news = News(
            publication_name="The Post", title="Rain & shine", publication_date=timezone.now()
        )
        story = Url("/story/", images=[Image("/rain.jpg")], news=news)
        provide(Pages, pages=[story])
        provide(Posts)
        slugs = [post.slug for post in bulk_posts(25)]
        export()
        pages, sitemaps = crawl()
        assert set(pages) == blog(*slugs) | {"/story/"}
        assert {url for url in sitemaps if not url.startswith(sitemap_url)} == {
            f"{site}/robots.txt"
        }
        assert [image.loc for image in pages["/story/"].images] == [f"{site}/rain.jpg"]
        assert pages["/story/"].news_story.title == "Rain & shine"
        assert pages["/story/"].news_story.publication_name == "The Post"
        Post.objects.filter(slug__in=slugs[:15]).delete()
        export()
        assert set(crawl()[0]) == blog(*slugs[15:]) | {"/story/"}

    return check


def test_a_static_server(check_host, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/garden/"
            check_host(url, lambda: command("export", tmp_path))
        finally:
            server.shutdown()


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """The options of django-storages for a moto server."""
    pytest.importorskip("storages")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield {
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "access_key": "dummy",
        "secret_key": "dummy",
        "region_name": "us-east-1",
        "addressing_style": "path",
    }
    server.stop()


@pytest.mark.slow
def test_s3_through_django_storages(check_host, export_to, s3):

    options = {"bucket_name": "maps", "location": "public", "default_acl": "public-read"}
    export_to("storages.backends.s3.S3Storage", **s3, **options, file_overwrite=False)
    bucket = storages["maps"].bucket
    bucket.create()
    bucket.put_object(Key="public/notes.txt", Body=b"theirs")
    check_host(f"{s3['endpoint_url']}/maps/public/", lambda: command("run"))
    keys = {item.key for item in bucket.objects.all()}
    assert "public/notes.txt" in keys
    assert "public/sitemap-posts-1.xml" not in keys
    assert bucket.Object("public/sitemap.xml").content_type == "application/xml"
    assert storages["maps"].file_overwrite is False
