"""Where a page stands: whether it is listed, whether it will be, and what decides.

`explain()` and every editor's screen show this one answer. A public page's comes from its entries.
A draft has none, so `preview` asks its provider for the URLs that it would have, and applies the
rules to those. Nothing here stores anything about a page.
"""

from django_xmlsitemap.catalog.preview import Forecast, forecast
from django_xmlsitemap.catalog.standing.addresses import of_url
from django_xmlsitemap.catalog.standing.answer import Cause, Standing, cause_of
from django_xmlsitemap.catalog.standing.rows import of_rows

__all__ = [
    "Cause",
    "Forecast",
    "Standing",
    "cause_of",
    "forecast",
    "of_rows",
    "of_url",
]
