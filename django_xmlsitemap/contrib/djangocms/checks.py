"""What the adapter needs of a project. While any is missing, it does nothing."""

from typing import Any

from django.apps import apps
from django.core.checks import CheckMessage, Error


def check_installation(**kwargs: Any) -> list[CheckMessage]:
    """Report a missing app, or a django CMS that keeps its URLs in another way."""
    if missing := [name for name in ("cms", "django_xmlsitemap") if not apps.is_installed(name)]:
        text = f"django_xmlsitemap.contrib.djangocms needs {' and '.join(missing)}."
        hint = f"Add {' and '.join(map(repr, missing))} to INSTALLED_APPS."
        return [Error(text, hint=hint, id="xmlsitemap.E501")]
    if not hasattr(apps.get_app_config("cms").get_model("Page"), "update_urls_from_content"):
        text = "django_xmlsitemap.contrib.djangocms needs django CMS 5.1 or later."
        hint = "Upgrade django-cms, or remove the adapter from INSTALLED_APPS."
        return [Error(text, hint=hint, id="xmlsitemap.E502")]
    return []
