"""django-hosts, which gives each host its own URLconf."""

from types import ModuleType

import pytest
from django.core.checks import run_checks
from django.http import HttpResponse
from django.urls import include, path
from django_hosts import host
from django_hosts.resolvers import reverse

from django_xmlsitemap import ModelProvider
from tests.helpers import crawl
from tests.stacks.library.models import Book
from tests.testapp.providers import Pages

OURS = path("", include("django_xmlsitemap.urls"))
WWW, DOCS = "https://www.garden.example", "https://docs.garden.example"


def urlconf(*patterns):
    module = ModuleType("urls")
    module.urlpatterns = [*patterns]
    return module


def page(request, slug):
    return HttpResponse()


@pytest.fixture
def hosts(settings, monkeypatch):
    def route(*, root, www, docs, sites=(WWW, DOCS)):
        settings.PARENT_HOST = "garden.example"
        patterns = [host("www", urlconf(*www), "www"), host("docs", urlconf(*docs), "docs")]
        monkeypatch.setitem(globals(), "host_patterns", patterns)
        settings.ROOT_URLCONF = urlconf(*root)
        settings.ROOT_HOSTCONF, settings.DEFAULT_HOST = __name__, "www"
        settings.MIDDLEWARE = ["django_hosts.middleware.HostsRequestMiddleware"]
        settings.XMLSITEMAP = {"SITES": sites}

    return route


def reported():
    return [each for each in run_checks(tags=["urls"]) if each.id.startswith("xmlsitemap")]


@pytest.mark.parametrize("root", [[OURS], []])
def test_a_host_without_the_route_is_reported(hosts, client, root):
    hosts(root=root, www=[OURS], docs=[])
    (warning,) = reported()
    assert warning.id == "xmlsitemap.W003"
    assert warning.msg.startswith(f"{DOCS}/sitemap.xml is not routed")
    assert client.get("/sitemap.xml", HTTP_HOST="docs.garden.example").status_code == 404


@pytest.mark.parametrize("sites", [(WWW, DOCS), lambda: (WWW, DOCS)], ids=["list", "function"])
def test_only_the_hosts_urlconfs_count(hosts, client, provide, sites):
    provide(Pages, sites="__all__", pages=["/"])
    hosts(root=[], www=[OURS], docs=[OURS], sites=sites)
    assert reported() == []
    assert crawl(client, HTTP_HOST="docs.garden.example").locs == {f"{DOCS}/"}


@pytest.mark.parametrize("sites", [(WWW, DOCS), lambda: (WWW, DOCS)], ids=["list", "function"])
def test_a_route_that_no_host_has_is_reported(hosts, sites):
    hosts(root=[OURS], www=[], docs=[], sites=sites)
    assert [warning.id for warning in reported()] == ["xmlsitemap.W002"]


class Manuals(ModelProvider):
    name = "manuals"
    model = Book
    sites = ["https://docs.garden.example"]

    def location(self, obj):
        return reverse("manual", args=[obj.slug], host="docs")


def test_the_recipe_lists_pages_that_only_their_host_routes(hosts, client, provide):
    hosts(root=[], www=[OURS], docs=[OURS, path("manuals/<slug>/", page, name="manual")])
    provide(Manuals)
    Book.objects.create(slug="beans")
    assert crawl(client, HTTP_HOST="docs.garden.example").locs == {f"{DOCS}/manuals/beans/"}
    assert client.get("/manuals/beans/", HTTP_HOST="docs.garden.example").status_code == 200
