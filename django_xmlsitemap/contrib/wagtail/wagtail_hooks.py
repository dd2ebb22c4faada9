"""Wagtail imports this module. A site without both admins gets the sitemap but no screens."""

from django.apps import apps

if apps.is_installed("wagtail.admin") and apps.is_installed("django.contrib.admin"):
    from django_xmlsitemap.contrib.wagtail import screens

    screens.register()
