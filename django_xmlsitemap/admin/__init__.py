"""The admin's screens. `SitemapAdminMixin` is the only public name."""

from django_xmlsitemap.admin import dashboard, entries, extra_urls, rules  # noqa: F401
from django_xmlsitemap.admin.mixin import SitemapAdminMixin
from django_xmlsitemap.features.audit import admin as audit  # noqa: F401
from django_xmlsitemap.features.redirects import admin as former_addresses  # noqa: F401

__all__ = ["SitemapAdminMixin"]
