"""Exports through django-storages' own backends for Azure and Google, and their SDKs."""

import pytest

from tests.features.export import clouds
from tests.features.export.storages import listed
from tests.helpers import SITE, blog, bulk_posts, command
from tests.testapp.models import Post
from tests.testapp.providers import Posts

pytestmark = [
    pytest.mark.django_db,
    # The SDKs leave their sessions to the garbage collector, and announce the end of old Pythons.
    # The backend for Azure also leaves a temporary file open when it reads a missing blob.
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
    pytest.mark.usefixtures("collect_garbage"),
    pytest.mark.filterwarnings("ignore::FutureWarning:google"),
    pytest.mark.filterwarnings("ignore:datetime.datetime.utcnow:DeprecationWarning"),
    pytest.mark.slow,
]


@pytest.fixture
def azure():
    pytest.importorskip("azure.storage.blob")
    with clouds.serving(clouds.Azure) as server:
        address = f"AccountName=account;AccountKey=ZHVtbXk=;BlobEndpoint={server.url}/account"
        options = {"connection_string": address, "azure_container": "maps"}
        yield server, "storages.backends.azure_storage.AzureStorage", options


@pytest.fixture
def google(monkeypatch):
    pytest.importorskip("google.cloud.storage")
    from google.oauth2.credentials import Credentials

    with clouds.serving(clouds.Google) as server:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
        # A token with no private key, as on Cloud Run, cannot sign a URL.
        options = {"bucket_name": "maps", "project_id": "test", "credentials": Credentials("dummy")}
        yield server, "storages.backends.gcloud.GoogleCloudStorage", options


@pytest.mark.parametrize("cloud", ["azure", "google"])
@pytest.mark.parametrize(("location", "directory"), [("", ""), ("public", ""), ("public", "en/")])
def test_an_export_writes_what_changed_and_removes_only_its_own(
    request, monkeypatch, export_to, configure, provide, clock, cloud, location, directory
):
    def exported():
        return listed(lambda name: server.files[root + name], f"{directory}sitemap.xml")

    monkeypatch.setenv("no_proxy", "*")
    server, backend, options = request.getfixturevalue(cloud)
    export_to(backend, **options, location=location)
    configure(SITES=[{"URL": SITE, "SITEMAP_URL": f"https://maps.example/{directory}"}], MAX_URLS=2)
    root = f"{location}/" if location else ""
    here = root + directory
    theirs = {f"{here}notes.txt", f"{here}sitemaps/sitemap-posts-1.xml", "x/sitemap-posts-2.xml"}
    server.files.update(dict.fromkeys(theirs, b"theirs"))
    provide(Posts)
    bulk_posts(4)
    command("run")
    assert exported() == blog("p0", "p1", "p2", "p3")

    server.written.clear()
    Post.objects.filter(slug__in=["p0", "p1"]).delete()
    command("run")
    assert exported() == blog("p2", "p3")
    assert [name for name in server.written if name.endswith(".xml")] == [f"{here}sitemap.xml"]
    assert f"{here}sitemap-posts-1.xml" not in server.files

    del server.files[f"{here}sitemap-posts-2.xml"]
    clock.advance(hours=25)
    command("run")
    assert exported() == blog("p2", "p3")
    assert all(server.files[name] == b"theirs" for name in theirs)
