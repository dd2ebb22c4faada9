"""What crawlers fetched, how the maps changed and what was submitted."""

from django_xmlsitemap.statistics.pruning import prune
from django_xmlsitemap.statistics.recording import record

__all__ = ["prune", "record"]
