"""Our llms.txt, read by the parser that llmstxt.org publishes."""

from types import ModuleType

import pytest
from django.urls import path
from llms_txt import parse_llms_file

from django_xmlsitemap import Url
from django_xmlsitemap.views import llms_txt
from tests.helpers import SITE
from tests.testapp.providers import Pages


@pytest.fixture
def parsed(settings, client):
    def fetch(**options):
        settings.ROOT_URLCONF = urls = ModuleType("urls")
        urls.urlpatterns = [path("llms.txt", llms_txt, options)]
        return parse_llms_file(client.get("/llms.txt").text)

    return fetch


@pytest.mark.parametrize("options", [{}, {"summary": "A garden\nblog."}])
def test_it_reads_the_name_the_summary_and_the_links(parsed, provide, options):
    provide(Pages, pages=[Url("/a_(b)/", title="Tea [green]\n## hot")])
    found = parsed(**options)
    assert found.title == "site.example"
    assert found.summary == ("A garden blog." if options else None)
    assert f"{SITE}/sitemap.xml" in found.info
    assert [link.url for link in found.sections["Pages"]] == [f"{SITE}/a_%28b%29/"]


@pytest.mark.parametrize("heading", ["Guides", ""])
def test_providers_with_one_heading_lose_no_link(parsed, provide, heading):
    for name in "ab":
        provide(Pages, name=name, verbose_name=heading, pages=[f"/{name}/"])
    urls = [link.url for links in parsed().sections.values() for link in links]
    assert urls == [f"{SITE}/a/", f"{SITE}/b/"]
