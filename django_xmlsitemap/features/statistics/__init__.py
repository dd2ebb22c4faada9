"""What crawlers fetched, and how the maps changed."""

from django_xmlsitemap import hooks
from django_xmlsitemap.conf import settings
from django_xmlsitemap.hooks import Feature

feature = Feature(
    __name__,
    is_on=lambda: settings.STATISTICS,
    listeners={
        hooks.counted: "recorder.count_update",
        hooks.served: "recorder.record",
        hooks.general_problems: "status.address_list_problems",
        hooks.report: "figures.report",
        hooks.panels: "panel.panels",
        hooks.tidy: "retention.tidy",
    },
)
