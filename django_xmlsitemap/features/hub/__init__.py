"""The built-in WebSub hub, which delivers only the entries that are new or changed."""

from django_xmlsitemap import hooks
from django_xmlsitemap.conf import settings
from django_xmlsitemap.features import notifications
from django_xmlsitemap.hooks import Feature, Route

feature = Feature(
    __name__,
    is_on=lambda: any("ALLOWED_HOSTS" in options for options in settings.NOTIFIERS.values()),
    listeners={
        hooks.tidy: "delivery.prune",
        notifications.resume: "delivery.resume",
        notifications.retry_now: "delivery.retry_now",
        notifications.holdup: "delivery.holdup",
    },
    routes={"hub": Route(r"sitemap\.hub", "view.hub", "view.is_open")},
)
