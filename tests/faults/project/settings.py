"""Settings, from the JSON that `Site` puts in the environment."""

import json
import os
from datetime import timedelta
from pathlib import Path

import dj_database_url

GIVEN = json.loads(os.environ["FAULTS"])
DIRECTORY = Path(GIVEN["directory"])


def database(url):
    return {**dj_database_url.parse(url), **GIVEN["connection"]}


DATABASES = {alias: database(url) for alias, url in GIVEN["databases"].items()}
DATABASE_ROUTERS = ["tests.faults.project.routers.Router"]
MIGRATION_MODULES = dict.fromkeys(["auth", "contenttypes", "xmlsitemap"])
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
SECRET_KEY = "only-for-tests"
ALLOWED_HOSTS = ["*"]
TIME_ZONE = "UTC"
ROOT_URLCONF = "tests.faults.project.urls"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django_xmlsitemap",
    "tests.testapp",
    "tests.faults.project",
]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}

XMLSITEMAP = {
    "SITES": ["https://site.example"],
    "MAX_URLS": GIVEN["max_urls"],
    "REQUEST_BUDGET": timedelta(seconds=GIVEN["budget"]),
    "VERIFY_AFTER": timedelta(seconds=GIVEN["verify_after"]),
}
if GIVEN["engine"]:
    XMLSITEMAP["NOTIFIERS"] = {
        "indexnow": {
            "BACKEND": "django_xmlsitemap.notifiers.IndexNow",
            "KEY": "only-for-tests",
            "ENDPOINT": GIVEN["engine"],
            **dict.fromkeys(["QUIET", "INTERVAL"], timedelta(0)),
        }
    }
