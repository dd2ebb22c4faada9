"""The quickstart, in a new environment and a new project, with the committed package."""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).resolve().parents[2]

SETTINGS = """
INSTALLED_APPS += ["blog", "django_xmlsitemap"]
XMLSITEMAP = {"SITES": ["https://www.example.com"]}
"""
URLS = """
from django.urls import include

urlpatterns += [path("", include("django_xmlsitemap.urls"))]
"""
MODELS = """
class Post(models.Model):
    slug = models.SlugField()
    published = models.BooleanField(default=True)
    updated_at = models.DateTimeField(auto_now=True)

    def get_absolute_url(self):
        return f"/blog/{self.slug}/"
"""
SITEMAPS = """
from django_xmlsitemap import ModelProvider, register

from .models import Post


@register
class Posts(ModelProvider):
    name = "posts"
    model = Post
    lastmod_field = "updated_at"

    def get_queryset(self):
        return Post.objects.filter(published=True)
"""
CRAWL = """
from django.test import Client
from lxml import etree

from blog.models import Post

def locations(url):
    response = Client(headers={"host": "localhost"}).get(url)
    return [loc.text for loc in etree.fromstring(response.getvalue()).iterfind("*/{*}loc")]

def crawl():
    print(*sorted(url for file in locations("/sitemap.xml") for url in locations(file)))

first, second = Post.objects.create(slug="first"), Post.objects.create(slug="second")
crawl()
first.published = False
first.save()
crawl()
"""


def run(*command, cwd=None):
    hidden = {"DJANGO_SETTINGS_MODULE", "PYTHONPATH"}
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    result = subprocess.run(command, cwd=cwd, env=env, text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run("git", "clone", ROOT, directory / "source")
    run(sys.executable, "-m", "build", "--outdir", directory, directory / "source")
    [path] = directory.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def git_url():
    return f"git+{ROOT.as_uri()}"


def test_the_wheel_holds_the_whole_package_and_nothing_else(wheel):
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD", "django_xmlsitemap", cwd=ROOT)
    with ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == set(committed.splitlines())
    assert "django_xmlsitemap/py.typed" in shipped


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_the_quickstart_works_in_a_new_project(request, tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python, project = tmp_path / "venv/bin/python", tmp_path / "mysite"
    run(python, "-m", "pip", "install", request.getfixturevalue(source))
    run(python, "-m", "django", "startproject", "mysite", cwd=tmp_path)

    def manage(*arguments):
        return run(python, "manage.py", *arguments, cwd=project)

    manage("startapp", "blog")
    append(project / "blog/models.py", MODELS)
    append(project / "blog/sitemaps.py", SITEMAPS)
    append(project / "mysite/settings.py", SETTINGS)
    append(project / "mysite/urls.py", URLS)
    manage("makemigrations", "blog")
    manage("migrate")
    german = (
        "from django.utils import translation as t; t.activate('de'); print(t.gettext('Exclude'))"
    )
    assert manage("shell", "--verbosity=0", "--command", german).strip() == "Ausschließen"

    assert manage("shell", "--verbosity=0", "--command", CRAWL).splitlines() == [
        "https://www.example.com/blog/first/ https://www.example.com/blog/second/",
        "https://www.example.com/blog/second/",
    ]
