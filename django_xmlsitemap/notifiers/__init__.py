"""Tells search engines of changes. docs/notifications.md is the manual."""

from django_xmlsitemap.features.hub.backend import Hub
from django_xmlsitemap.features.notifications.backends.indexnow import IndexNow
from django_xmlsitemap.features.notifications.backends.ping import Ping
from django_xmlsitemap.features.notifications.backends.websub import WebSub
from django_xmlsitemap.features.notifications.base import Notifier
from django_xmlsitemap.features.search_console.notifier import SearchConsole
from django_xmlsitemap.outbound.errors import RefusedError, TemporaryError

__all__ = [
    "Hub",
    "IndexNow",
    "Notifier",
    "Ping",
    "RefusedError",
    "SearchConsole",
    "TemporaryError",
    "WebSub",
]
