"""The notifiers that NOTIFIERS can name, and what a project needs to write its own."""

from typing import TYPE_CHECKING

from django_xmlsitemap import lazy

if TYPE_CHECKING:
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
__getattr__ = lazy.exports(
    Hub="features.hub.backend",
    IndexNow="features.notifications.backends.indexnow",
    Notifier="features.notifications.base",
    Ping="features.notifications.backends.ping",
    RefusedError="outbound.errors",
    SearchConsole="features.search_console.notifier",
    TemporaryError="outbound.errors",
    WebSub="features.notifications.backends.websub",
)
