"""Start-up: register the provider and listen to django CMS, if the project can run them."""

from django.apps import AppConfig
from django.core import checks
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.contrib.djangocms.checks import check_installation


class DjangoCmsConfig(AppConfig):
    name = "django_xmlsitemap.contrib.djangocms"
    label = "xmlsitemap_djangocms"
    verbose_name = _("Sitemap for django CMS")

    def ready(self) -> None:
        checks.register(check_installation)
        if not check_installation():
            from django_xmlsitemap.contrib.djangocms import signal_handlers

            signal_handlers.connect()
