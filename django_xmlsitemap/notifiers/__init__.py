"""Tells search engines of changes. docs/notifications.md is the manual."""

from django_xmlsitemap.notifiers.base import Notifier
from django_xmlsitemap.notifiers.errors import RefusedError, TemporaryError
from django_xmlsitemap.notifiers.hub import Hub
from django_xmlsitemap.notifiers.indexnow import IndexNow
from django_xmlsitemap.notifiers.ping import Ping
from django_xmlsitemap.notifiers.search_console import SearchConsole
from django_xmlsitemap.notifiers.websub import WebSub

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
