"""What crawlers fetched, how the maps changed and what was submitted."""

from django_xmlsitemap.statistics.address_lists import refresh_address_lists
from django_xmlsitemap.statistics.recorder import record
from django_xmlsitemap.statistics.retention import prune

__all__ = ["prune", "record", "refresh_address_lists"]
