from datetime import date

import pytest
from django.core import checks
from django.urls import reverse_lazy

from django_xmlsitemap import Url
from django_xmlsitemap.contrib.fixed import register_pages
from tests.helpers import SITE, crawl

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("pages", [("home", "about"), (["home", "about"],), ("/", "about", "home")])
def test_one_line_lists_named_patterns(keep, client, pages):
    keep(register_pages(*pages))
    assert crawl(client).paths == {"/", "/about/"}
    assert not checks.run_checks(tags=["xmlsitemap"])


def test_other_ways_to_name_a_page(keep, client):
    dated = Url("/terms/", lastmod=date(2020, 1, 2), priority=0.1)
    keep(register_pages(f"{SITE}/a/", reverse_lazy("post", args=["b"]), dated, priority=0.9))
    crawled = crawl(client)
    priorities = {url.path: url.priority for url in crawled.urls}
    assert priorities == {"/a/": "0.9", "/blog/b/": "0.9", "/terms/": "0.1"}
    assert crawled["/terms/"].lastmod.startswith("2020-01-02")


def test_languages(keep, client):
    keep(register_pages("help", "about", languages=["en", "de"]))
    crawled = crawl(client)
    assert crawled.paths == {"/en/help/", "/de/help/", "/about/"}
    hrefs = {link.get("href") for link in crawled["/de/help/"].element.iterfind("{*}link")}
    assert hrefs == {f"{SITE}/en/help/", f"{SITE}/de/help/"}


def test_a_misspelt_name_is_reported_and_costs_one_page(keep, client):
    keep(register_pages("abuot", "home"))
    (found,) = checks.run_checks(tags=["xmlsitemap"])
    assert (found.id, "abuot" in found.msg) == ("xmlsitemap.E112", True)
    assert crawl(client).paths == {"/"}


def test_a_changed_list_shows_within_ten_minutes(keep, client, clock):
    provider = register_pages("home")
    keep(provider)
    crawl(client)
    provider.pages = [Url("/new/")]
    clock.advance(minutes=11)
    assert crawl(client).paths == {"/new/"}
