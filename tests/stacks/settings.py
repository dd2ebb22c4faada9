import oscar
from oscar.defaults import *  # noqa: F403

from tests.settings import *  # noqa: F403

INSTALLED_APPS = [
    "modeltranslation",
    *oscar.INSTALLED_APPS,
    "parler",
    "django_xmlsitemap",
    "tests.testapp",
    "tests.stacks.library",
]
ROOT_URLCONF = "tests.stacks.urls"
SITE_ID = 1
LANGUAGES = [("en", "English"), ("de", "German")]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
OSCAR_DELETE_IMAGE_FILES = False
