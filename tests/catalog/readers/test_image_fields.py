import pytest
from django.core.checks import run_checks
from django.core.files.storage import FileSystemStorage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import ModelProvider, Url
from tests.helpers import command, crawl, edit, sync
from tests.testapp.models import Gadget, Maker, Shot

pytestmark = pytest.mark.django_db
PATHS = ["photo", "maker__logo", "gallery__image", "sellers__logo"]
MEDIA = "https://site.example/media/"


class Gadgets(ModelProvider):
    name = "gadgets"
    model = Gadget


@pytest.fixture(autouse=True)
def media(settings):
    settings.MEDIA_URL = "/media/"


@pytest.fixture(params=[{}, {"location_pattern": "/{slug}/"}, {"languages": ["en", "fr"]}], ids=str)
def options(request):
    return request.param


def shown(client, path="/lamp/"):
    found = crawl(client)[path].element.iterfind("{*}image/{*}loc")
    return [loc.text.removeprefix(MEDIA) for loc in found]


def test_images_follow_their_rows(client, provide, options):
    provide(Gadgets, image_fields=PATHS, **options)
    maker = Maker.objects.create(logo="https://cdn.example/m.png?a=1&b=2")
    lamp = Gadget.objects.create(slug="lamp", photo="café 100%.jpg", maker=maker)
    Gadget.objects.create(slug="bare")
    assert shown(client) == ["caf%C3%A9%20100%25.jpg", maker.logo]
    assert shown(client, "/bare/") == []

    edit(lamp, photo="")
    edit(maker, logo="")
    first, second = (Shot.objects.create(gadget=lamp, image=name) for name in ("b.jpg", "a.jpg"))
    Shot.objects.create(gadget=lamp, image="hidden.jpg", published=False)
    assert shown(client) == ["b.jpg", "a.jpg"]
    edit(first, image="c.jpg")
    assert shown(client) == ["c.jpg", "a.jpg"]
    second.delete()
    assert shown(client) == ["c.jpg"]
    lamp.sellers.add(seller := Maker.objects.create(logo="https://cdn.example/s.png"))
    assert shown(client) == ["c.jpg", seller.logo]
    edit(seller, logo="https://cdn.example/t.png")
    assert shown(client) == ["c.jpg", seller.logo]


def test_turning_them_on_moves_no_date(client, provide, options, clock):
    without = provide(Gadgets, **options)
    lamp = Gadget.objects.create(slug="lamp")
    crawl(client)
    edit(lamp, photo="a.jpg")
    assert (date := crawl(client)["/lamp/"].lastmod)
    clock.advance(hours=2)
    provide.remove(without)
    provide(Gadgets, image_fields=PATHS, **options)
    assert shown(client) == ["a.jpg"]
    sync()
    assert shown(client) == ["a.jpg"]
    assert crawl(client)["/lamp/"].lastmod == date


def test_more_rows_take_no_more_queries(provide, options):
    provide(Gadgets, image_fields=PATHS, **options)
    counts = []
    for slugs in ("a", "bcdef"):
        for slug in slugs:
            gadget = Gadget.objects.create(slug=slug, maker=Maker.objects.create())
            Shot.objects.create(gadget=gadget, image="a.jpg")
        sync()
        with CaptureQueriesContext(connection) as queries:
            sync()
        counts.append(sum("testapp_" in query["sql"] for query in queries))
    assert counts[0] == counts[1]
    assert "[" not in command("sync")


def test_a_urls_own_images_come_first(client, provide):
    def urls_for(self, obj):
        return [Url("/lamp/"), Url("/lamp/manual/", images=["/media/own.jpg"])]

    provide(Gadgets, image_fields=PATHS, urls_for=urls_for)
    Gadget.objects.create(slug="lamp", photo="a.jpg")
    assert (shown(client), shown(client, "/lamp/manual/")) == (["a.jpg"], ["own.jpg"])


def test_a_storage_that_raises_costs_one_page(client, provide, options, monkeypatch):
    class Picky(FileSystemStorage):
        def url(self, name):
            return super().url({"a.jpg": "a.jpg"}[name])

    monkeypatch.setattr(Gadget.photo.field, "storage", Picky())
    provide(Gadgets, image_fields=PATHS, **options)
    Gadget.objects.create(slug="broken", photo="b.jpg")
    Gadget.objects.create(slug="lamp", photo="a.jpg")
    assert shown(client) == ["a.jpg"]


@pytest.mark.parametrize(
    ("value", "code", "hint"),
    [
        (["foto"], "E104", "'photo'"),
        (["galery__image"], "E104", "'gallery__image'"),
        (["gallery__img"], "E104", "'gallery__image'"),
        (["gallery"], "E104", "'gallery__image'"),
        (["photo__url"], "E104", "'photo'"),
        (["slug"], "E104", "photo"),
        ("photo", "E102", '["photo"]'),
        (None, "E102", '["photo"]'),
    ],
)
def test_a_wrong_path_is_a_check_error(provide, value, code, hint):
    provide(Gadgets, image_fields=value)
    (error,) = run_checks(tags=["xmlsitemap"])
    assert error.id == f"xmlsitemap.{code}"
    assert hint in error.hint


def test_their_tables_count_as_watched(provide, options):
    provide(Gadgets, image_fields=PATHS, **options)
    Gadget.objects.bulk_create(Gadget(slug=f"g{number}") for number in range(12))
    assert "[" not in command("sync")
