"""Registers the provider. A project that replaces it imports `Pages` from here."""

from django_xmlsitemap import register
from django_xmlsitemap.contrib.djangocms.checks import check_installation

__all__ = ["Pages"]

if not check_installation():
    from django_xmlsitemap.contrib.djangocms.provider import Pages

    register(Pages)
