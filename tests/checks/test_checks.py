from datetime import timedelta

import pytest
from django.conf.urls.i18n import i18n_patterns
from django.core.checks import run_checks
from django.db import connection
from django.urls import include, path, re_path

from django_xmlsitemap import ModelProvider, Provider
from tests.helpers import SITE
from tests.testapp.models import Category, KeyedPage, Post, Tag
from tests.testapp.providers import Pages, Posts
from tests.urls import page

# No test here may use the database, which shows that the checks do not.

OURS = path("", include("django_xmlsitemap.urls"))


def messages():
    """Ours, but for the warning that every test without a provider would get."""
    ours = [m for m in run_checks(tags=["xmlsitemap"]) if m.id.startswith("xmlsitemap.")]
    return [m for m in ours if m.id != "xmlsitemap.W005"]


def assert_reported(code, words):
    (message,) = messages()
    assert message.id == f"xmlsitemap.{code}"
    assert message.hint
    assert words in f"{message.msg} {message.hint}"


def sites_from_the_database():
    return [f"https://{category.slug}.example" for category in Category.objects.all()]


def test_a_sound_project_has_no_messages(provide):
    provide(Posts, related=["category__owner", "comments"], terms=["tags"], latest=3)
    provide(Pages, watch=[Post, "testapp.Tag"], sites="__all__", sync_every=timedelta(hours=1))
    assert run_checks(tags=["xmlsitemap"]) == []


def test_a_function_for_the_sites_is_not_called(provide, configure):
    configure(SITES=f"{__name__}.sites_from_the_database")
    provide(Posts)
    assert messages() == []


@pytest.mark.parametrize("value", [{}, {"SITES": []}, [SITE], None])
def test_the_sites_are_required(settings, value):
    settings.XMLSITEMAP = value
    assert_reported("E001", "SITES")


@pytest.mark.parametrize(
    ("values", "code", "words"),
    [
        ({"MAX_URL": 5}, "E002", "'MAX_URLS'"),
        ({"max_urls": 5}, "E002", "'MAX_URLS'"),
        ({"MAX_URLS": 50_001}, "E003", "50,000"),
        ({"MAX_URLS": 0}, "E003", "MAX_URLS"),
        ({"MAX_URLS": "100"}, "E003", "whole number"),
        ({"MAX_BYTES": 52_428_801}, "E003", "52,428,800"),
        ({"PRIORITY": 0.5}, "E003", "True or False"),
        ({"VERIFY_AFTER": 60}, "E003", "timedelta"),
        ({"SYNC_EVERY": timedelta(days=-1)}, "E003", "SYNC_EVERY"),
        ({"REQUEST_BUDGET": None}, "E003", "timedelta"),
        ({"CACHE_FOR": "1h"}, "E003", "CACHE_FOR"),
        ({"EXPORT_STORAGE": "nowhere"}, "E003", "STORAGES"),
        ({"SITES": SITE}, "E004", "list"),
        ({"SITES": "missing.function"}, "E004", "missing.function"),
        ({"SITES": ["site.example"]}, "E004", "https://"),
        ({"SITES": [f"{SITE}/?a=1"]}, "E004", "query"),
        ({"SITES": [{"url": SITE}]}, "E004", "'url'"),
        ({"SITES": [SITE, f"{SITE}/"]}, "E004", "Two sites"),
        ({"SITES": ["https://example.com"]}, "W001", "placeholder"),
    ],
    ids=str,
)
def test_a_mistake_in_the_settings_is_named(provide, configure, values, code, words):
    provide(Posts)
    configure(**values)
    assert_reported(code, words)


def test_a_placeholder_address_is_fine_in_development(settings, configure):
    settings.DEBUG = True
    configure(SITES=["https://example.com"])
    assert messages() == []


def returning(rows):
    return {"get_queryset": lambda self: rows()}


@pytest.mark.parametrize(
    ("base", "attributes", "code", "words"),
    [
        (Provider, {}, "E101", "urls()"),
        (ModelProvider, {"model": Tag}, "E101", "get_absolute_url"),
        (Pages, {"changefreq": "dayly"}, "E102", "'daily'"),
        (Pages, {"priority": 2}, "E102", "0.0 to 1.0"),
        (Pages, {"sync_every": 60}, "E102", "timedelta"),
        (Pages, {"watch": Post}, "E102", "list"),
        (Posts, {"related": "category"}, "E102", "list"),
        (Posts, {"content_fields": {"title", "body"}}, "E102", "list"),
        (Posts, {"languages": {"en", "fr"}}, "E102", "list"),
        (Posts, returning(lambda: Post.objects.distinct("category")), "E106", "subquery"),
        (Posts, {"latest": -1}, "E102", "latest"),
        (Posts, {"lastmod_field": ["updated_at"]}, "E102", "lastmod_field"),
        (ModelProvider, {}, "E103", "model"),
        (Posts, {"model": KeyedPage}, "E103", "concrete"),
        (Pages, {"watch": ["testapp.Psot"]}, "E103", "testapp.Psot"),
        (Posts, {"lastmod_field": "updated"}, "E104", "'updated_at'"),
        (Posts, {"lastmod_field": "slug"}, "E104", "not a date"),
        (Posts, {"content_fields": ["titel"]}, "E104", "'title'"),
        (Posts, {"related": ["categroy"]}, "E105", "'category'"),
        (Posts, {"related": ["category__ownr"]}, "E105", "'owner'"),
        (Posts, {"terms": ["title"]}, "E105", "no relation"),
        (Posts, returning(lambda: Post.objects.all()[:5]), "E106", "slice"),
        (Posts, returning(lambda: Post.objects.union(Post.objects.all())), "E106", "union"),
        (Posts, returning(lambda: Post.objects.filter(pubished=True)), "E106", "pubished"),
        (Posts, returning(Tag.objects.all), "E106", "its model"),
        (Posts, returning(list), "E106", "queryset"),
        (Pages, {"sites": ["defualt"]}, "E107", "'default'"),
        (Posts, {"location_pattern": "/blog/<slug>/"}, "E108", "{slug}"),
        (Posts, {"location_pattern": "/blog/{slug/"}, "E108", "{slug}"),
        (Posts, {"location_pattern": "/{tags__slug}/"}, "E108", "not one column"),
        (Posts, {"location_pattern": "/{slug}/", "urls_for": list}, "E108", "urls_for"),
        (Posts, {"location_pattern": "/{slug}/", "prepare": list}, "E108", "prepare"),
        (Posts, {"location_pattern": "/{slgu}/"}, "E104", "'slug'"),
        (Pages, {"change_freq": "daily"}, "W101", "'changefreq'"),
        (Pages, {"related": ["category"]}, "W101", "ModelProvider"),
        (Posts, {"items": list}, "W101", "'get_queryset'"),
    ],
)
def test_a_mistake_in_a_provider_is_named(provide, base, attributes, code, words):
    provide(base, name="mistaken", **attributes)
    assert_reported(code, words)
    assert "mistaken" in messages()[0].msg


@pytest.mark.parametrize("name", ["", "two words", "a/b", None])
def test_an_unusable_name_is_refused_on_registration(provide, name):
    with pytest.raises(ValueError, match="name"):
        provide(Pages, name=name)


@pytest.mark.parametrize(
    ("patterns", "code", "words"),
    [
        ([], "W002", "django_xmlsitemap.urls"),
        ([path("maps/", include([OURS]))], "W003", "directory"),
        (i18n_patterns(OURS), "W003", "i18n_patterns"),
        ([re_path("", page), OURS], "W003", "tests.urls.page"),
    ],
    ids=["absent", "in-a-directory", "translated", "shadowed"],
)
def test_a_sitemap_that_cannot_cover_its_site_is_reported(settings, patterns, code, words):
    settings.ROOT_URLCONF = type("Urls", (), {"urlpatterns": patterns})
    assert_reported(code, words)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite has the option.")
def test_sqlite_is_reported_only_if_it_has_chosen_deferred_transactions(monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "OPTIONS", {})
    assert "xmlsitemap.W004" not in [message.id for message in run_checks(tags=["xmlsitemap"])]
    monkeypatch.setitem(connection.settings_dict, "OPTIONS", {"transaction_mode": "deferred"})
    assert_reported("W004", "IMMEDIATE")
