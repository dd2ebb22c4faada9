"""A Wagtail site in three languages, on the database of the main suite."""

from tests import settings as base
from tests.settings import *  # noqa: F403

DATABASES = {"default": base.database("wagtail"), "other": base.database("wagtail_other")}
DATABASES["other"]["TEST"]["MIGRATE"] = False
ROOT_URLCONF = "press.urls"
INSTALLED_APPS = [
    "press",
    "django_xmlsitemap.contrib.wagtail",
    "wagtail.contrib.redirects",
    "wagtail.contrib.routable_page",
    "wagtail.sites",
    "wagtail.users",
    "wagtail.documents",
    "wagtail.images",
    "wagtail.search",
    "wagtail.admin",
    "wagtail",
    "taggit",
    *base.INSTALLED_APPS,
]
MEDIA_URL = "/media/"
XMLSITEMAP = {**base.XMLSITEMAP, "WAGTAIL_IMAGES": True}
# As in a new project, LANGUAGE_CODE is more specific than any of LANGUAGES.
LANGUAGE_CODE = "en-us"
LANGUAGES = WAGTAIL_CONTENT_LANGUAGES = [("en", "English"), ("fr", "French"), ("de", "German")]
WAGTAIL_I18N_ENABLED = True
WAGTAILREDIRECTS_AUTO_CREATE = False
WAGTAIL_SITE_NAME = "Press"
WAGTAILADMIN_BASE_URL = "https://site.example"
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
WAGTAILSEARCH_BACKENDS = {
    "default": {"BACKEND": "wagtail.search.backends.database.fallback", "AUTO_UPDATE": False}
}
