"""Storage. Only rules and URL sets hold decisions; the rest can be rebuilt."""

from django_xmlsitemap.models.counts import EntryCount
from django_xmlsitemap.models.dashboard import Dashboard
from django_xmlsitemap.models.entries import Entry, Link, State
from django_xmlsitemap.models.jobs import KeyRange, Lease, PendingChange, RecentWrite
from django_xmlsitemap.models.maps import Document, Section, SiteMap, SitemapFile
from django_xmlsitemap.models.removals import Removal
from django_xmlsitemap.models.rules import Rule
from django_xmlsitemap.models.sets import StoredUrl

__all__ = [
    "Dashboard",
    "Document",
    "Entry",
    "EntryCount",
    "KeyRange",
    "Lease",
    "Link",
    "PendingChange",
    "RecentWrite",
    "Removal",
    "Rule",
    "Section",
    "SiteMap",
    "SitemapFile",
    "State",
    "StoredUrl",
]
