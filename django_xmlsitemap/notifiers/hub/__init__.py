"""The built-in WebSub hub, which delivers only the entries that are new or changed."""

from django_xmlsitemap.notifiers.hub.backend import Hub

__all__ = ["Hub"]
