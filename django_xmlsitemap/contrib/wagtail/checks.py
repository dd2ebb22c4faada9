"""What the adapter needs of the project."""

from typing import Any

from django.apps import apps
from django.core.checks import CheckMessage

from django_xmlsitemap.checks.messages import message


def check_apps(**kwargs: Any) -> list[CheckMessage]:
    """The editors' screens share their forms and their log with Django's admin."""
    if apps.is_installed("wagtail.admin") and not apps.is_installed("django.contrib.admin"):
        text = "Wagtail's admin has no sitemap screens without django.contrib.admin."
        return [message("W301", text, "Add it to INSTALLED_APPS. Its URLs are not needed.")]
    return []
