import pytest

from django_xmlsitemap import explain
from tests.helpers import SITE, crawl, edit, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "url",
    ["/blog/café/", "/blog/caf%C3%A9/", "/blog/caf%c3%a9/", f" {SITE}/blog/café/\n", "blog/café/"],
)
def test_a_listed_page_is_found_however_it_is_typed(client, provide, url):
    provide(Posts)
    post("café")
    crawl(client)
    explanation = explain(url)
    assert explanation.listed is True
    assert "posts" in explanation.reason


def test_a_withdrawn_page_is_explained_without_waiting_for_a_crawler(client, provide):
    provide(Posts)
    a = post("a")
    crawl(client)
    edit(a, published=False)
    explanation = explain("/blog/a/")
    assert explanation.listed is False
    assert "posts" in explanation.reason
    assert explanation.reason != explain("/never/").reason


def test_a_new_page_is_explained_without_waiting_for_a_crawler(provide):
    provide(Posts)
    post("a")
    assert explain("/blog/a/").listed


def test_an_unregistered_providers_page_is_not_listed(client, provide):
    provider = provide(Pages, pages=["/a/"])
    crawl(client)
    provide.remove(provider)
    assert not explain("/a/").listed


def test_a_shared_url_is_explained_by_its_owner(client, provide):
    provide(Pages, name="beta", pages=["/x/"])
    provide(Pages, name="alpha", pages=["/x/"])
    crawl(client)
    assert explain("/x/").listed
    assert "alpha" in explain("/x/").reason


@pytest.mark.parametrize(
    "url", ["/unknown/", "https://other.example/a/", "", "http://[", "/\x00", "/\ud800"], ids=ascii
)
def test_anything_else_gets_a_reason(client, provide, url):
    provide(Pages, pages=["/a/"])
    crawl(client)
    explanation = explain(url)
    assert explanation.listed is False
    assert len(explanation.reason.split()) > 2
