"""The SITES function for django.contrib.sites."""

from functools import partial

import pytest
from django.apps import apps
from django.contrib import admin
from django.core import checks
from django.db import connection

from django_xmlsitemap import set_rule
from django_xmlsitemap.contrib.sites import from_database
from tests.helpers import crawl
from tests.testapp.providers import Pages

FUNCTION = "django_xmlsitemap.contrib.sites.from_database"
hosted = partial(from_database, scheme="http", sitemap_url="https://maps.example/{domain}/")


@pytest.fixture
def rows(transactional_db, settings, configure, provide):
    settings.INSTALLED_APPS = [*settings.INSTALLED_APPS, "django.contrib.sites"]
    model = apps.get_model("sites", "Site")
    with connection.schema_editor() as editor:
        editor.create_model(model)
    configure(SITES=FUNCTION)
    provide(Pages, sites="__all__", pages=["/", "/private/"])
    for pk, domain in enumerate(["a.example", "b.example"], start=1):
        model.objects.create(pk=pk, domain=domain)
    yield model.objects
    if admin.site.is_registered(model):  # By the import of its admin module, which happens once.
        admin.site.unregister(model)
    settings.INSTALLED_APPS = settings.INSTALLED_APPS[:-1]
    with connection.schema_editor() as editor:
        editor.delete_model(model)


def test_rules_follow_a_row_to_its_new_domain(rows, client):
    set_rule(path="/private/", site="2", include=False)
    assert len(crawl(client, HTTP_HOST="a.example").locs) == 2
    assert crawl(client, HTTP_HOST="b.example").locs == {"https://b.example/"}
    rows.update_or_create(pk=2, defaults={"domain": "c.example"})
    assert crawl(client, HTTP_HOST="c.example").locs == {"https://c.example/"}
    assert client.get("/sitemap.xml", HTTP_HOST="b.example").status_code == 404


def test_another_process_change_is_seen_in_ten_seconds(rows, clock, django_assert_num_queries):
    from_database()
    rows.filter(pk=2).update(domain="c.example")
    with django_assert_num_queries(0):
        assert from_database()[1]["URL"] == "https://b.example/"
    clock.advance(seconds=10)
    assert from_database()[1]["URL"] == "https://c.example/"


def test_domains_as_people_type_them(rows, caplog):
    typed = [" C.example/ ", "http://d.example", "not a domain", "A.EXAMPLE/"]
    for pk, domain in enumerate(typed, start=3):
        rows.create(pk=pk, domain=domain)
    urls = [site["URL"] for site in from_database()]
    assert urls[2:] == ["https://c.example/", "http://d.example/"]
    assert "id 5 has no sitemap" in caplog.text
    assert "id 6 has no sitemap" in caplog.text


def test_a_sitemap_server_for_all_rows(rows, configure, client):
    configure(SITES=f"{__name__}.hosted")
    crawled = crawl(client, "/b.example/sitemap.xml", HTTP_HOST="maps.example")
    assert crawled.locs == {"http://b.example/", "http://b.example/private/"}


def test_a_check_asks_for_the_app(configure):
    configure(SITES=FUNCTION)
    errors = [message for message in checks.run_checks(tags=["xmlsitemap"]) if message.is_serious()]
    assert [error.id for error in errors] == ["xmlsitemap.E012"]
