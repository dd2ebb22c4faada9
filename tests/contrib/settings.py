from tests.settings import *  # noqa: F403
from tests.settings import INSTALLED_APPS

INSTALLED_APPS = [
    *INSTALLED_APPS,
    "django.contrib.flatpages",
    "django.contrib.redirects",
    "django.contrib.sitemaps",
    "django.contrib.sites",
    "taggit",
    "tests.contrib.shop",
]
ROOT_URLCONF = "tests.contrib.urls"
SITE_ID = 1
LANGUAGES = [("en", "English"), ("de", "German"), ("pt-br", "Portuguese")]
