"""Start-up: connect the signals and the check."""

from typing import Any

from django.apps import AppConfig, apps
from django.core import checks
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.checks.messages import message


def check_apps(**kwargs: Any) -> list[checks.CheckMessage]:
    """The editors' screens share their forms and their log with Django's admin."""
    if apps.is_installed("wagtail.admin") and not apps.is_installed("django.contrib.admin"):
        text = "Wagtail's admin has no sitemap screens without django.contrib.admin."
        return [message("W301", text, "Add it to INSTALLED_APPS. Its URLs are not needed.")]
    return []


class WagtailSitemapConfig(AppConfig):
    name = "django_xmlsitemap.contrib.wagtail"
    label = "xmlsitemap_wagtail"
    verbose_name = _("Sitemap for Wagtail")

    def ready(self) -> None:
        from django_xmlsitemap.contrib.wagtail import signals

        signals.connect()
        checks.register(check_apps, "xmlsitemap")
