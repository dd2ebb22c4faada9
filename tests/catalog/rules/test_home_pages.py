"""A home page has top priority."""

import json

import pytest

from django_xmlsitemap import Url, set_rule
from django_xmlsitemap.features.statistics.models import Update
from django_xmlsitemap.models import Entry, SiteMap
from tests.helpers import crawl, post, sync
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def old(*paths):
    return [Url(path, lastmod="2015-01-01") for path in paths]


def priorities(client, *index):
    return {url.path: url.priority for url in crawl(client, *index).urls}


def test_the_home_page_of_each_language(client, provide, settings):
    settings.LANGUAGES = [("en", "English"), ("pt-br", "Portuguese")]
    provide(Pages, pages=old("/", "/en/", "/pt-br", "/hr/", "/en/a/", "/?page=2"))
    found = priorities(client)
    assert {path for path in found if found[path] == "1.0"} == {"/", "/en/", "/pt-br"}
    assert crawl(client)["/"].changefreq == "yearly"


def test_a_site_at_a_sub_path(client, provide, configure):
    configure(SITES=["https://site.example/shop/"])
    provide(Pages, pages=old("/shop/", "/shop/en/", "/shop/a/"))
    sync()
    found = dict(Entry.objects.values_list("path", "priority"))
    assert found == {"/shop/": 1, "/shop/en/": 1, "/shop/a/": 0.1}


def test_a_provider_and_a_rule_come_first(client, provide):
    provide(Pages, pages=[Url("/", priority=0.4), "/en/"])
    set_rule(path="/en/", priority=0.2)
    assert priorities(client) == {"/": "0.4", "/en/": "0.2"}


@pytest.mark.parametrize("pattern", [None, "/{slug}/"])
def test_a_first_build_by_column(client, provide, settings, pattern):
    settings.LANGUAGES = [("pt-br", "Portuguese")]
    located = {} if pattern else {"location": lambda self, obj: f"/{obj.slug}/"}
    provide(Posts, location_pattern=pattern, **located)
    post("about"), post("pt-br")
    sync()
    assert priorities(client) == {"/about/": "0.7", "/pt-br/": "1.0"}


def test_a_stored_map_gets_it_without_any_news(client, provide, clock):
    provide(Pages, pages=old("/", "/a/"))
    sync()
    Entry.objects.update(priority=0.1)
    before = crawl(client)
    assert before["/"].priority == "0.1"
    stored = json.loads(SiteMap.objects.get().configuration)
    stored["homes"] = [""]
    SiteMap.objects.update(configuration=json.dumps(stored))
    updates = Update.objects.count()
    clock.advance(minutes=1)
    after = crawl(client)
    assert (after["/"].priority, after["/a/"].priority) == ("1.0", "0.1")
    assert after["/"].lastmod == before["/"].lastmod
    assert [f.modified for f in after.files] == [f.modified for f in before.files]
    assert Update.objects.count() == updates
