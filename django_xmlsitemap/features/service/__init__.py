"""The service: sitemaps for products that are not Django."""

from django_xmlsitemap import hooks
from django_xmlsitemap.conf import settings
from django_xmlsitemap.hooks import Feature

feature = Feature(
    __name__,
    is_on=lambda: bool(settings.API_TOKENS),
    listeners={
        hooks.checks: "checks.check_tokens",
    },
)
