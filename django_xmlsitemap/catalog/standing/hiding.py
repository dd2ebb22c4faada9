"""Whether the project carries out the rules that hide pages from search engines."""

from django.conf import settings as django_settings
from django.utils.module_loading import import_string

from django_xmlsitemap.conf import settings


def can_hide() -> bool:
    """Say whether `NoIndexMiddleware` or a subclass is installed, or the tag is declared in use."""
    return settings.NOINDEX_TAG or any(
        getattr(import_string(path), "sends_noindex", False) for path in django_settings.MIDDLEWARE
    )
