"""The admin's screens. `SitemapAdminMixin` is the only public name."""

from django_xmlsitemap.admin import audit, dashboard, entries, extra_urls, former_addresses, rules  # noqa: F401 - they register
from django_xmlsitemap.admin.mixin import SitemapAdminMixin

__all__ = ["SitemapAdminMixin"]
