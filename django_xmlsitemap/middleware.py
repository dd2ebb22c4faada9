"""Middleware that a project may add. Neither the sitemap nor its views need any."""

from typing import TYPE_CHECKING

from django_xmlsitemap import lazy

if TYPE_CHECKING:
    from django_xmlsitemap.features.noindex.middleware import NoIndexMiddleware
    from django_xmlsitemap.features.redirects.middleware import MovedPagesMiddleware

__all__ = ["MovedPagesMiddleware", "NoIndexMiddleware"]
__getattr__ = lazy.exports(
    MovedPagesMiddleware="features.redirects.middleware",
    NoIndexMiddleware="features.noindex.middleware",
)
