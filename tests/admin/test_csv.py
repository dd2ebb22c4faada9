"""No cell of any CSV file is a formula, whichever separator a spreadsheet expects."""

import csv
from io import StringIO
from urllib.parse import unquote

import pytest
from django.urls import reverse

from django_xmlsitemap import Url
from tests.helpers import SITE, command, crawl
from tests.testapp.providers import Pages

pytestmark = pytest.mark.django_db
TITLES = ["Sale;=1+1", 'a;"@b', "=1", "x; -1", "y;＝1", "Plain; text, 1+1"]


def read(text, separator=","):
    return list(csv.reader(StringIO(text.removeprefix("\ufeff")), delimiter=separator))


def formulas(text):
    cells = (cell for separator in ",;\t" for row in read(text, separator) for cell in row)
    return [cell for cell in cells if cell.strip(' "').startswith(tuple("=+-@＝"))]


def test_the_entries(provide, client, admin_client):
    provide(Pages, pages=[Url(f"/{n};=2+2;/", title=title) for n, title in enumerate(TITLES)])
    crawl(client)
    text = admin_client.get(reverse("admin:xmlsitemap_entry_export")).getvalue().decode()
    assert formulas(text) == []
    rows = read(text)[1:]
    assert [unquote(row[0]) for row in rows] == [f"{SITE}/{n};=2+2;/" for n in range(len(TITLES))]
    assert [row[-1].replace("'", "") for row in rows] == TITLES
    assert rows[-1][-1] == TITLES[-1]


def test_the_redirects(provide, settings):
    settings.MIDDLEWARE = [
        *settings.MIDDLEWARE,
        "django_xmlsitemap.middleware.MovedPagesMiddleware",
    ]
    pages = provide(Pages, pages=[Url("/a;=2+2;/", key=1)])
    command("sync")
    pages.pages = [Url("/b;@c/", key=1)]
    command("sync")
    text = command("redirects")
    assert formulas(text) == []
    assert read(text)[1] == [f"{SITE}/a%3B=2+2;/", f"{SITE}/b%3B@c/", "301"]
