"""Storage. Only rules and URL sets hold decisions; the rest can be rebuilt."""

from django_xmlsitemap.models.audits import Audit, Finding, QueuedAudit
from django_xmlsitemap.models.counts import EntryCount
from django_xmlsitemap.models.entries import Entry, Link, State
from django_xmlsitemap.models.exports import Export
from django_xmlsitemap.models.history import Update, UrlChange
from django_xmlsitemap.models.hub import PublishedFile, Subscription, Undelivered
from django_xmlsitemap.models.jobs import KeyRange, Lease, PendingChange, RecentWrite
from django_xmlsitemap.models.maps import Document, Section, SiteMap, SitemapFile
from django_xmlsitemap.models.notifications import NotifierState, Removal, Submission
from django_xmlsitemap.models.redirects import FormerAddress
from django_xmlsitemap.models.rules import Rule
from django_xmlsitemap.models.search_console import (
    QueuedInspection,
    ReadBackState,
    SitemapReport,
    SpentInspection,
    Verdict,
)
from django_xmlsitemap.models.sets import StoredUrl
from django_xmlsitemap.models.statistics import AddressList, Dashboard, Fetch

__all__ = [
    "AddressList",
    "Audit",
    "Dashboard",
    "Document",
    "Entry",
    "EntryCount",
    "Export",
    "Fetch",
    "Finding",
    "FormerAddress",
    "KeyRange",
    "Lease",
    "Link",
    "NotifierState",
    "PendingChange",
    "PublishedFile",
    "QueuedAudit",
    "QueuedInspection",
    "ReadBackState",
    "RecentWrite",
    "Removal",
    "Rule",
    "Section",
    "SiteMap",
    "SitemapFile",
    "SitemapReport",
    "SpentInspection",
    "State",
    "StoredUrl",
    "Submission",
    "Subscription",
    "Undelivered",
    "Update",
    "UrlChange",
    "Verdict",
]
