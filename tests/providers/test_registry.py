import os
import subprocess
import sys
from pathlib import Path

import pytest

import django_xmlsitemap
from django_xmlsitemap import register, unregister
from tests.helpers import blog, command, crawl, post
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

NEWS_PROVIDER = """
from django_xmlsitemap import Provider, Url, register

@register
class News(Provider):
    name = "news"

    def urls(self):
        yield Url("/news/")
"""

PROJECT = """
import django
from django.conf import settings
from django.core.management import call_command
from django.test import Client

settings.configure(
    SECRET_KEY="x",
    ALLOWED_HOSTS=["*"],
    INSTALLED_APPS=["django.contrib.contenttypes", "django_xmlsitemap", "news"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    ROOT_URLCONF="django_xmlsitemap.urls",
    XMLSITEMAP={"SITES": ["https://site.example"]},
)
django.setup()
call_command("migrate", verbosity=0)
Client().get("/sitemap.xml")
print(django_xmlsitemap.explain("/news/").listed)
"""


def python(code, directory):
    return subprocess.run(
        [sys.executable, "-c", f"import django_xmlsitemap\n{code}"],
        cwd=directory,
        env={
            **{key: value for key, value in os.environ.items() if "DJANGO" not in key},
            "PYTHONPATH": str(Path(django_xmlsitemap.__file__).parents[1]),
        },
        capture_output=True,
        text=True,
        check=False,
    )


def project_with(sitemaps, directory):
    (directory / "news").mkdir()
    (directory / "news" / "__init__.py").touch()
    (directory / "news" / "sitemaps.py").write_text(sitemaps)
    return python(PROJECT, directory)


def test_an_apps_sitemaps_module_is_discovered(tmp_path):
    result = project_with(NEWS_PROVIDER, tmp_path)
    assert result.stdout.strip() == "True", result.stderr


def test_an_error_in_a_sitemaps_module_is_not_hidden(tmp_path):
    result = project_with("import a_module_that_is_missing", tmp_path)
    assert result.returncode
    assert "a_module_that_is_missing" in result.stderr


def test_public_names_import_without_settings_or_models(tmp_path):
    result = python(
        "from django_xmlsitemap import ModelProvider, Provider, Url, explain, invalidate\n"
        "import sys; print('django_xmlsitemap.models' in sys.modules)",
        tmp_path,
    )
    assert result.stdout.strip() == "False", result.stderr


def test_register_returns_the_class():
    try:
        assert register(Pages) is Pages
    finally:
        unregister(Pages)


def test_a_second_provider_of_one_name_raises_and_names_the_first(provide):
    provide(Posts)
    with pytest.raises(Exception, match="Posts"):
        provide(Pages, name="posts")


@pytest.mark.django_db
def test_an_unregistered_providers_pages_leave_the_map(client, provide):
    provide(Posts)
    pages = provide(Pages, pages=["/about/"])
    post("a")
    file = crawl(client).file_of("/about/")
    provide.remove(pages)
    assert client.get(file.path).status_code == 404
    assert crawl(client).paths == blog("a")
    command("run")
    assert crawl(client).paths == blog("a")


@pytest.mark.django_db
def test_unregistering_stops_watching_the_model(provide, django_assert_num_queries):
    provide.remove(provide(Posts))
    with django_assert_num_queries(1):
        post("a")


@pytest.mark.django_db
def test_unregistering_one_provider_leaves_another_watching_the_model(client, provide):
    provide(Posts)
    provide.remove(provide(Posts, name="twin"))
    post("a")
    crawl(client)
    Post.objects.get().delete()
    assert crawl(client).paths == set()
