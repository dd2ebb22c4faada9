"""Background work that keeps the tables and the number of files from growing."""

from datetime import timedelta

from django.db.models import Count, Exists, OuterRef, Q, Sum

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs import maintenance
from django_xmlsitemap.catalog.jobs.configuration import deactivate, maps
from django_xmlsitemap.catalog.jobs.scheduler import recording_failures
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.locks import locked
from django_xmlsitemap.models import Entry, PendingChange, Section, SitemapFile, Update
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import Site, Sites

# During a deploy, another process may know a provider that this one does not.
_GRACE = timedelta(days=1)


def tidy(sites: Sites, budget: Budget) -> None:
    """Merge sparse files, empty the maps of removed sites, and delete what nobody will read."""
    _merge(sites, budget)
    for pk, name in maps().values_list("pk", "name"):
        if sites.get(name) is None:
            _retire_site(pk, name, budget)
    readers = Section.objects.filter(provider=OuterRef("provider"), active=True)
    unread = ~Exists(readers) | (~Q(site="") & ~Exists(readers.filter(site__name=OuterRef("site"))))
    PendingChange.objects.filter(unread, created_at__lt=now() - _GRACE).delete()
    Update.objects.filter(at__lt=now() - settings.KEEP_STATISTICS).delete()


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


def _retire_site(pk: int, name: str, budget: Budget) -> None:
    """Its entries are kept as gone, so that the counters are there if it comes back."""
    sections = Section.objects.filter(site_id=pk)
    if sections.filter(active=True).exists():
        with locked(budget):
            maps().filter(pk=pk).update(configuration="", ready=False)
            for section in sections.filter(active=True):
                deactivate(section, name)
    nowhere = "https://removed.invalid/"
    site = Site(name=name, url=nowhere, sitemap_url=nowhere, is_first=False)
    for section in sections.filter(active=False, is_built=True):
        maintenance.retire(SectionContext(site, section, budget))
    Entry.objects.filter(section__in=sections.filter(is_built=False), review_at__lte=now()).delete()
