"""Runs code in a new process, in a project with the admin and the README's installation."""

import json
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import django_xmlsitemap

_SETTINGS = """
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF, STATIC_URL = "test", ["*"], "urls", "/static/"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
INSTALLED_APPS = [
    *(f"django.contrib.{name}" for name in "admin auth contenttypes sessions messages".split()),
    "django_xmlsitemap",
    "shop",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": PROCESSORS},
    }
]
XMLSITEMAP = {"SITES": ["https://shop.example"]}
"""
_URLS = """
from django.contrib import admin
from django.urls import include, path

urlpatterns = [path("admin/", admin.site.urls), path("", include("django_xmlsitemap.urls"))]
"""
_SITEMAPS = """
from django.contrib.auth.models import Group
from django_xmlsitemap import ModelProvider, register

@register
class Groups(ModelProvider):
    name, model = "groups", Group

    def location(self, group):
        return f"/groups/{group.pk}/"
"""
_START = """
import json, sys, django
django.setup()
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.test import Client

call_command("migrate", verbosity=0)
Group.objects.create(name="first")
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))


def run(folder, code):
    """Return the JSON that some code prints last. A copy of the package in the folder wins."""
    files = {"settings.py": _SETTINGS, "urls.py": _URLS, "shop/sitemaps.py": _SITEMAPS}
    write(folder, {**files, "shop/__init__.py": ""})
    paths = [str(folder), str(Path(django_xmlsitemap.__file__).parents[1])]
    done = subprocess.run(
        [sys.executable, "-c", _START + dedent(code)],
        cwd=folder,
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join(paths),
            "DJANGO_SETTINGS_MODULE": "settings",
        },
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])
