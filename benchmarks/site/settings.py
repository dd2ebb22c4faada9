import os

import dj_database_url

TOOL = os.environ["BENCHMARK_TOOL"]
BASE_URL = "https://www.example.org"

SECRET_KEY = "benchmark"
ALLOWED_HOSTS = ["www.example.org"]
ROOT_URLCONF = "benchmarks.site.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": dj_database_url.config(conn_max_age=None)}
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
TIME_ZONE = "UTC"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "benchmarks.site",
    {"contrib": "django.contrib.sitemaps", "icv": "icv_sitemaps"}.get(TOOL, "django_xmlsitemap"),
]

XMLSITEMAP = {"SITES": [BASE_URL]}

MEDIA_ROOT = os.environ["BENCHMARK_DIRECTORY"]
ICV_SITEMAPS_BASE_URL = BASE_URL
ICV_SITEMAPS_PING_ENABLED = False
ICV_SITEMAPS_PING_ENGINES = []
