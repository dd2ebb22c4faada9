"""No statement outgrows MariaDB's packet, which is 16 MB by default."""

import base64
import random

import pytest
from django.db import connection

from django_xmlsitemap import Image, Url
from tests.helpers import sync
from tests.testapp.providers import Pages

pytestmark = pytest.mark.django_db
PACKET = 16 << 20


def test_a_batch_of_pages_with_many_images_is_inserted_and_updated(provide):
    def gallery(version):
        images = [Image(f"/{version}/{'x' * 1_800}/{number}.jpg") for number in range(10)]
        return [Url(f"/{number}/", images=images) for number in range(1_000)]

    def measure(execute, sql, parameters, many, context):
        sizes.extend(len(sql) + len(str(each)) for each in (parameters if many else [parameters]))
        return execute(sql, parameters, many, context)

    sizes = []
    pages = provide(Pages, pages=gallery("a"))
    with connection.execute_wrapper(measure):
        assert sync() == (1_000, 0, 0)
        pages.pages = gallery("b")
        sync()
    assert max(sizes) < PACKET / 4
    assert sum(sizes) > PACKET


@pytest.mark.skipif(connection.vendor != "mysql", reason="Needs MariaDB.")
def test_a_file_that_is_too_large_to_store_is_served(provide, configure, client):
    noise = random.Random(0)

    def image():
        return Image(f"/{base64.urlsafe_b64encode(noise.randbytes(1_440)).decode()}.jpg")

    configure(MAX_BYTES=50_000_000)
    provide(Pages, pages=[Url(f"/{n}/", images=[image() for _ in range(120)]) for n in range(100)])
    sync()
    response = client.get("/sitemap-pages-1.xml", HTTP_ACCEPT_ENCODING="gzip")
    assert response.status_code == 200
    assert len(response.getvalue()) > PACKET
    again = client.get(
        "/sitemap-pages-1.xml", HTTP_ACCEPT_ENCODING="gzip", HTTP_IF_NONE_MATCH=response["ETag"]
    )
    assert again.status_code == 304
