"""The robots.txt view and the template tag."""

import pytest
from django.template import TemplateDoesNotExist
from django.urls import include, path
from django.views.generic import TemplateView

from django_xmlsitemap.features.statistics.models import Fetch
from django_xmlsitemap.views import robots_txt
from tests.helpers import SITE

pytestmark = [pytest.mark.django_db, pytest.mark.urls(__name__)]
urlpatterns = [
    path("", include("django_xmlsitemap.urls")),
    path("robots.txt", robots_txt),
    path("named.txt", robots_txt, {"template_name": "missing.txt"}),
    path("own.txt", TemplateView.as_view(template_name="robots.txt")),
]
LINE = f"Sitemap: {SITE}/sitemap.xml"


@pytest.fixture
def rules(settings, tmp_path):
    backend = "django.template.backends.django.DjangoTemplates"
    settings.TEMPLATES = [{"BACKEND": backend, "DIRS": [tmp_path]}]
    return lambda text: (tmp_path / "robots.txt").write_bytes(text.encode())


def test_without_rules_everything_is_allowed(client):
    response = client.get("/robots.txt", headers={"Host": "app:8000"})
    assert response.text == f"User-agent: *\nDisallow:\n\n{LINE}\n"
    assert response["Content-Type"] == "text/plain; charset=utf-8"
    assert Fetch.objects.get().file == "robots.txt"


@pytest.mark.parametrize(
    "saved", ["User-agent: *\nDisallow: /a", "\ufeffUser-agent: *\r\nDisallow: /a\r\n"]
)
def test_the_projects_rules_come_first(client, rules, saved):
    rules(saved)
    assert client.get("/robots.txt").text == f"User-agent: *\nDisallow: /a\n\n{LINE}\n"


@pytest.mark.parametrize("saved", [LINE.lower(), "{% load xmlsitemap %}{% sitemap_lines %}"])
def test_a_line_is_not_repeated(client, rules, saved):
    rules(saved)
    assert client.get("/robots.txt").text.count("sitemap.xml") == 1


def test_a_named_template_must_exist(client):
    with pytest.raises(TemplateDoesNotExist):
        client.get("/named.txt")


@pytest.mark.parametrize("route", ["/robots.txt", "/own.txt"])
@pytest.mark.parametrize(
    ("host", "directories"),
    [
        ("site.example", [SITE, f"{SITE}/r&d"]),
        ("SITE.example:8000", [SITE, f"{SITE}/r&d"]),
        ("xn--bcher-kva.example", ["https://xn--bcher-kva.example"]),
        ("b.example", ["https://maps.example/b"]),
        ("maps.example", []),
        ("unknown.example", []),
    ],
)
def test_a_host_names_only_its_own_sites(client, configure, rules, route, host, directories):
    hosted = {"URL": "https://b.example", "SITEMAP_URL": "https://maps.example/b/"}
    configure(SITES=[SITE, f"{SITE}/r&d/", "https://bücher.example", hosted])
    rules("{% load xmlsitemap %}{% sitemap_lines %}" if route == "/own.txt" else "")
    lines = client.get(route, headers={"Host": host}).text.strip().splitlines()
    assert lines == [f"Sitemap: {directory}/sitemap.xml" for directory in directories]


def test_broken_settings_do_not_stop_the_crawl(client, configure, rules):
    configure(SITES="no.such.function")
    rules("User-agent: *\nDisallow: /a\n")
    assert client.get("/robots.txt").text == "User-agent: *\nDisallow: /a\n"
