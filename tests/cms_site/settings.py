"""A django CMS project with two sites. CMS_VERSIONING=0 leaves djangocms-versioning out."""

import os

from tests import settings as base
from tests.settings import *  # noqa: F403

VERSIONED = os.environ.get("CMS_VERSIONING") != "0"

DATABASES = {"default": base.database("cms" if VERSIONED else "cms_plain")}
ROOT_URLCONF = "tests.cms_site.urls"
SITE_ID = 1
X_FRAME_OPTIONS = "SAMEORIGIN"
LANGUAGES = [("en", "English"), ("de", "German"), ("fr", "French")]

# The adapter comes before what it needs, which must not matter.
INSTALLED_APPS = [
    "django_xmlsitemap.contrib.djangocms",
    *base.INSTALLED_APPS,
    "django.contrib.sites",
    "cms",
    "menus",
    "sekizai",
    "treebeard",
    *(["djangocms_versioning"] if VERSIONED else []),
    "tests.cms_site",
]

MIDDLEWARE = [
    "tests.cms_site.middleware.site_by_host",
    *base.MIDDLEWARE,
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "cms.middleware.user.CurrentUserMiddleware",
    "cms.middleware.page.CurrentPageMiddleware",
    "cms.middleware.toolbar.ToolbarMiddleware",
]

TEMPLATES = [
    {
        **base.TEMPLATES[0],
        "OPTIONS": {
            "context_processors": [
                *base.TEMPLATES[0]["OPTIONS"]["context_processors"],
                "django.template.context_processors.i18n",
                "sekizai.context_processors.sekizai",
                "cms.context_processors.cms_settings",
            ],
        },
    },
]

CMS_TEMPLATES = [("page.html", "Page")]
CMS_PERMISSION = True
# The site is the tests' oracle, so it must not answer from a cache.
CMS_PAGE_CACHE = False
CMS_LANGUAGES = {
    1: [
        {"code": "en", "name": "English"},
        {"code": "de", "name": "German", "fallbacks": ["en"]},
        {"code": "fr", "name": "French", "public": False},
    ],
    2: [{"code": "fr", "name": "French"}, {"code": "en", "name": "English"}],
}
DJANGOCMS_VERSIONING_ALLOW_DELETING_VERSIONS = True

XMLSITEMAP = {
    "SITES": ["https://site.example", "https://other.example"],
}
