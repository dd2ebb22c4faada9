"""Settings for a demonstration on localhost. They are not safe for a public server."""

import os
from pathlib import Path

import dj_database_url

BASE_DIR = Path(__file__).resolve().parent.parent
SITE_URL = f"http://localhost:{os.environ.get('PORT', '8000')}"

SECRET_KEY = "insecure-and-only-for-the-example"
DEBUG = True

INSTALLED_APPS = [
    "example",
    "pages",
    "blog",
    "taxonomy",
    "recipes",
    "reference",
    "django_xmlsitemap",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

XMLSITEMAP = {
    "SITES": [SITE_URL],
    "API_TOKENS": {"demo": {"TOKEN": "insecure-example-token", "SITES": ["default"]}},
    # It shows made-up verdicts, and never calls Google.
    "NOTIFIERS": {
        "sample": {
            "BACKEND": "example.google.SampleSearchConsole",
            "READ_BACK": True,
            "INSPECTIONS_PER_DAY": 0,
        },
    },
}

if CELERY_BROKER_URL := os.environ.get("CELERY_BROKER_URL"):
    INSTALLED_APPS += ["django_celery_beat"]
    CELERY_BEAT_SCHEDULER = "django_celery_beat.schedulers:DatabaseScheduler"

DATABASES = {"default": dj_database_url.config(default=f"sqlite:///{BASE_DIR / 'db.sqlite3'}")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

ROOT_URLCONF = "example.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django_xmlsitemap.middleware.NoIndexMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_xmlsitemap.middleware.MovedPagesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "example.context_processors.navigation",
            ],
        },
    },
]

LOGIN_REDIRECT_URL = "home"
STATIC_URL = "static/"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
TIME_ZONE = "UTC"
