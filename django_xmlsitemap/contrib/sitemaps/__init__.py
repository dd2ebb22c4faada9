"""Providers made from the dict that a project gives to django.contrib.sitemaps."""

from django_xmlsitemap.contrib.sitemaps.registration import register_sitemaps

__all__ = ["register_sitemaps"]
