"""Images and videos whose addresses expire, as django-storages makes them by default."""

from functools import cache

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from django_xmlsitemap import ModelProvider, Url, Video
from tests.helpers import command, crawl
from tests.testapp.models import Gadget, Maker
from tests.testapp.providers import Pages

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.filterwarnings("ignore::FutureWarning:google"),
    pytest.mark.filterwarnings("ignore:datetime.datetime.utcnow:DeprecationWarning"),
]
LOGO = "https://cdn.example/logo.png"


@cache
def private_key():
    return rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def s3(**options):
    keys = {"access_key": "dummy", "secret_key": "dummy", "region_name": "us-east-1"}
    return "s3.S3Storage", {"bucket_name": "media", **keys, **options}


def azure(**options):
    account = {"account_name": "account", "account_key": "ZHVtbXk="}
    return "azure_storage.AzureStorage", {"azure_container": "media", **account, **options}


def google(**options):
    from google.oauth2.service_account import Credentials

    account = {"private_key": private_key(), "client_email": "a@b.example", "token_uri": "unused"}
    credentials = Credentials.from_service_account_info(account)
    bucket = {"bucket_name": "media", "project_id": "test", "credentials": credentials}
    return "gcloud.GoogleCloudStorage", {**bucket, **options}


def cloudfront():
    return s3(custom_domain="cdn.example", cloudfront_key_id="K", cloudfront_key=private_key())


@pytest.fixture
def lamp_in(settings, provide):
    def store(backend, options):
        storage = {"BACKEND": f"storages.backends.{backend}", "OPTIONS": options}
        settings.STORAGES = {**settings.STORAGES, "default": storage}
        provide(ModelProvider, name="gadgets", model=Gadget, image_fields=["photo", "maker__logo"])
        maker = Maker.objects.create(logo=LOGO)
        return Gadget.objects.create(slug="lamp", photo="lamp.jpg", maker=maker)

    return store


def images(item):
    return [loc.text for loc in item.element.iterfind("{*}image/{*}loc")]


@pytest.mark.parametrize(
    "storage",
    [
        s3,
        lambda: s3(signature_version="s3v4"),
        cloudfront,
        google,
        lambda: azure(expiration_secs=60),
    ],
    ids=["s3", "s3v4", "cloudfront", "google", "azure"],
)
def test_a_signed_image_is_left_out_with_the_reason(client, clock, lamp_in, storage):
    lamp_in(*storage())
    before = crawl(client)
    assert images(before["/lamp/"]) == [LOGO]
    for output in (command("explain", "/lamp/"), command("status")):
        assert "An image is left out. Its address is signed" in output
        assert "querystring_auth" in output

    clock.advance(hours=2)
    command("sync")
    assert crawl(client) == before


@pytest.mark.parametrize(
    "storage",
    [lambda: s3(querystring_auth=False), lambda: google(querystring_auth=False), azure],
    ids=["s3", "google", "azure"],
)
def test_a_public_storages_image_is_listed(client, lamp_in, storage):
    lamp = lamp_in(*storage())
    assert images(crawl(client)["/lamp/"]) == [lamp.photo.url, LOGO]


@pytest.mark.parametrize(
    ("address", "expires"),
    [
        ("/a?X-Amz-Date=20260101T000000Z&X-Amz-Expires=3600&X-Amz-Signature=f", True),
        ("/a?Policy=e30_&Signature=f&Key-Pair-Id=K", True),
        ("/a?md5=f&expires=1767225600", True),
        ("/a?temp_url_sig=f&temp_url_expires=1767225600", True),
        ("/a?hdnts=exp=1767225600~hmac=f", True),
        ("https://uc1.dl.dropboxusercontent.com/cd/0/get/f/file", True),
        ("https://dl.dropboxusercontent.com/s/f/a.jpg", False),
        ("/a?w=300&base=2026-01&signature=f", False),
        ("/a?exp=20&v=1767225600", False),
        ("/Expires=1767225600/a.jpg", False),
    ],
)
def test_any_address_of_a_video_may_expire(client, provide, address, expires):
    lasting = {"thumbnail_loc": "/t.jpg", "content_loc": "/v.mp4", "player_loc": "/play/"}
    videos = [Video(title="T", description="D", **{**lasting, name: address}) for name in lasting]
    provide(Pages, pages=[Url("/page/", videos=videos)])
    assert len(crawl(client)["/page/"].element.findall("{*}video")) == (0 if expires else 3)
    assert ("A video is left out. Its address is signed" in command("status")) is expires
