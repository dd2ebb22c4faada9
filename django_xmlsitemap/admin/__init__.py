"""The admin's screens. `SitemapAdminMixin` is the only public name."""

from typing import TYPE_CHECKING

from django_xmlsitemap import hooks, lazy
from django_xmlsitemap.admin import deferred
from django_xmlsitemap.hooks import AdminRoute, Feature, Screen

if TYPE_CHECKING:
    from django_xmlsitemap.admin.mixin import SitemapAdminMixin

__all__ = ["SitemapAdminMixin"]
__getattr__ = lazy.exports(SitemapAdminMixin="admin.mixin")

# Those that catch up or send commit as they go, so that they hold no lock for the whole request.
_SCREENS = [
    Screen(
        "Dashboard",
        "dashboard.model_admin.DashboardAdmin",
        [AdminRoute("", "changelist_view", "xmlsitemap_dashboard_changelist", is_atomic=False)],
        has_usual_routes=False,
    ),
    Screen(
        "Entry",
        "entries.EntryAdmin",
        [AdminRoute("export/", "export_view", "xmlsitemap_entry_export")],
    ),
    Screen(
        "Rule",
        "rules.model_admin.RuleAdmin",
        [
            AdminRoute("", "changelist_view", "xmlsitemap_rule_changelist", is_atomic=False),
            AdminRoute("why/", "why_view", "xmlsitemap_why", is_atomic=False),
            AdminRoute("choices/(page|term)/", "choices", "xmlsitemap_rule_choices"),
        ],
    ),
    Screen("StoredUrl", "extra_urls.ExtraUrlAdmin"),
]

deferred.register([Feature(__name__, screens=_SCREENS), *hooks.all_features()])
