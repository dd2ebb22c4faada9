"""Start-up: connect the signals and the check."""

from django.apps import AppConfig
from django.core.checks import register
from django.utils.translation import gettext_lazy as _


class WagtailSitemapConfig(AppConfig):
    name = "django_xmlsitemap.contrib.wagtail"
    label = "xmlsitemap_wagtail"
    verbose_name = _("Sitemap for Wagtail")

    def ready(self) -> None:
        from django_xmlsitemap.contrib.wagtail import checks, signal_handlers

        signal_handlers.connect()
        register(checks.check_apps, "xmlsitemap")
        register(checks.check_version, "xmlsitemap")
