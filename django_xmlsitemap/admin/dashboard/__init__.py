"""The dashboard: each site's problems, counts, crawlers and notifications."""

from django_xmlsitemap.admin.dashboard.model_admin import DashboardAdmin

__all__ = ["DashboardAdmin"]
