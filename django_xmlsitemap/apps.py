"""Start-up: find the providers, and connect the signals and checks."""

from importlib import import_module
from importlib.util import find_spec

from django.apps import AppConfig
from django.core.signals import setting_changed
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap import hooks


class XmlSitemapConfig(AppConfig):
    name = "django_xmlsitemap"
    label = "xmlsitemap"
    verbose_name = _("Sitemap")
    default_auto_field = "django.db.models.BigAutoField"

    def import_models(self) -> None:
        """The features' tables belong to this app, and exist whether or not they are used."""
        super().import_models()
        for feature in hooks.all_features():
            if find_spec(module := f"{feature.package}.models"):
                import_module(module)

    def ready(self) -> None:
        from django_xmlsitemap import checks, contrib, schedule
        from django_xmlsitemap.catalog import rules
        from django_xmlsitemap.changes import recorder, signal_handlers
        from django_xmlsitemap.db import sqlite
        from django_xmlsitemap.providers import registry
        from django_xmlsitemap.sets.provider import StoredUrls

        # Tests that change INSTALLED_APPS run this again.
        if registry.get(StoredUrls.name) is None:
            registry.register(StoredUrls)
        sqlite.connect()
        contrib.autodiscover()
        autodiscover_modules("sitemaps")
        signal_handlers.connect()
        registry.changed.connect(signal_handlers.connect)
        setting_changed.connect(signal_handlers.follow_setting)
        rules.connect()
        checks.connect()
        pre_migrate.connect(recorder.before_migrate, sender=self)
        post_migrate.connect(recorder.after_migrate, sender=self)
        post_migrate.connect(schedule.create_periodic_tasks, sender=self)
