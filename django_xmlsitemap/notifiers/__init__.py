"""Tells search engines of changes. docs/notifications.md is the manual."""

from django_xmlsitemap.notifiers.backends.indexnow import IndexNow
from django_xmlsitemap.notifiers.backends.ping import Ping
from django_xmlsitemap.notifiers.backends.search_console import SearchConsole
from django_xmlsitemap.notifiers.backends.websub import WebSub
from django_xmlsitemap.notifiers.base import Notifier
from django_xmlsitemap.notifiers.errors import RefusedError, TemporaryError
from django_xmlsitemap.notifiers.hub import Hub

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
