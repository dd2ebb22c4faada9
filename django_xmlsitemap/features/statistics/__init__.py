"""What crawlers fetched, and how the maps changed."""

from django_xmlsitemap import hooks
from django_xmlsitemap.hooks import Feature

feature = Feature(
    __name__,
    listeners={
        hooks.tidy: "retention.tidy",
    },
)
