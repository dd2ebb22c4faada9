"""Remembers the addresses that pages leave, and redirects from them."""

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.installed import has_middleware
from django_xmlsitemap.hooks import Feature, Screen

feature = Feature(
    __name__,
    # By the setting, since workers and commands record moves too, and load no middleware.
    is_on=lambda: has_middleware("redirects_moved_pages"),
    listeners={
        hooks.rows_stored: "moves.record",
        hooks.moved_from: "standing.moved_from",
        hooks.tidy: "moves.prune",
    },
    screens=[Screen("FormerAddress", "admin.FormerAddressAdmin")],
)
