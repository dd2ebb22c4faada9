"""Background work that keeps the tables and the number of files from growing."""

import json

from django.db.models import Count, Exists, OuterRef, Q, Sum

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs import maintenance
from django_xmlsitemap.catalog.jobs.configuration import (
    KEEP_INACTIVE,
    adapt,
    is_due_to_retire,
    maps,
)
from django_xmlsitemap.catalog.jobs.scheduler import recording_failures
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.models import Entry, PendingChange, Section, SiteMap, SitemapFile
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import Site, Sites


def tidy(sites: Sites, budget: Budget) -> None:
    """Merge sparse files, empty the maps of removed sites, and delete what nobody will read."""
    _merge(sites, budget)
    for sitemap in maps():
        if sites.get(sitemap.name) is None:
            _retire_site(sitemap, budget)
    readers = Section.objects.filter(provider=OuterRef("provider"), active=True)
    unread = ~Exists(readers) | (~Q(site="") & ~Exists(readers.filter(site__name=OuterRef("site"))))
    # During a deploy, another process may know a provider that this one does not.
    PendingChange.objects.filter(unread, created_at__lt=now() - KEEP_INACTIVE).delete()


def _merge(sites: Sites, budget: Budget) -> None:
    files = SitemapFile.objects.filter(is_news=False, section__active=True)
    totals = files.values_list("section_id", "section__site__name")
    for pk, name, count, urls in totals.annotate(Count("pk"), Sum("url_count")).order_by():
        if maintenance.too_many(count, urls / settings.MAX_URLS) and (site := sites.get(name)):
            context = SectionContext(site, Section.objects.get(pk=pk), budget)
            # During a deploy, this process may not know the provider.
            if context.provider:
                with recording_failures(context, set()):
                    maintenance.merge(context)


def _retire_site(sitemap: SiteMap, budget: Budget) -> None:
    """Treat a removed site as one with no providers. Its counters stay, in case it comes back."""
    sections = Section.objects.filter(site=sitemap)
    if sections.filter(active=True).exists():
        emptied = {**json.loads(sitemap.configuration), "providers": {}, "others": {}}
        adapt(sitemap.name, json.dumps(emptied), budget)
    nowhere = "https://removed.invalid/"
    site = Site(name=sitemap.name, url=nowhere, sitemap_url=nowhere, is_first=False)
    for section in filter(is_due_to_retire, sections):
        maps().filter(pk=sitemap.pk).update(ready=False)
        maintenance.retire(SectionContext(site, section, budget))
    retired = sections.filter(is_built=False, deactivated_at=None)
    due = Entry.objects.filter(section=OuterRef("pk"), review_at__lte=now())
    for section in retired.filter(Exists(due)):
        maintenance.review(SectionContext(site, section, budget))
