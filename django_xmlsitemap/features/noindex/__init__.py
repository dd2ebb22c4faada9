"""Hides pages from search engines, with a header or a meta tag."""

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.installed import has_middleware
from django_xmlsitemap.conf import settings
from django_xmlsitemap.hooks import Feature

feature = Feature(
    __name__,
    is_on=lambda: settings.NOINDEX_TAG or has_middleware("sends_noindex"),
    listeners={
        hooks.is_hidden: "lookup.is_hidden_at",
    },
)
