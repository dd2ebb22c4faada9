"""Reads back what Google made of the sitemap and its pages. See docs/search-console.md."""

from django_xmlsitemap.search_console.options import is_on
from django_xmlsitemap.search_console.queue import ask_again, is_queued

__all__ = ["ask_again", "is_on", "is_queued"]
