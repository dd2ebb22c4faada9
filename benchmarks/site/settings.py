import os
from operator import attrgetter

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
STATIC_URL = "/static/"

_APPS = {
    "contrib": ["django.contrib.sitemaps"],
    "icv": ["icv_sitemaps"],
    "wagtail": ["wagtail", "django.contrib.sitemaps"],
    "ours_on_wagtail": ["wagtail", "django_xmlsitemap", "django_xmlsitemap.contrib.wagtail"],
    # These differ in their providers.
    **dict.fromkeys(["ours", "pattern", "read_again", "small_site"], ("django_xmlsitemap",)),
}
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "benchmarks.site",
    *_APPS[TOOL],
]
# A page type can do without migrations only if Wagtail does.
MIGRATION_MODULES = {"wagtailcore": None}

XMLSITEMAP = {"SITES": [BASE_URL]}

MEDIA_ROOT = os.environ["BENCHMARK_DIRECTORY"]
ICV_SITEMAPS_BASE_URL = BASE_URL
ICV_SITEMAPS_PING_ENABLED = False
ICV_SITEMAPS_PING_ENGINES = []

# Without DEBUG, Django would not print the traceback of a view. A 503 has none, and is counted.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {
        "raised": {"()": "django.utils.log.CallbackFilter", "callback": attrgetter("exc_info")}
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "filters": ["raised"]}},
    "root": {"handlers": ["console"]},
}
