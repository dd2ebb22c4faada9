"""All redirects that hold now, for a server that is not Django."""

from collections.abc import Iterator
from itertools import islice

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, catch_up
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.redirects.destinations import present_urls
from django_xmlsitemap.features.redirects.moves import former_addresses
from django_xmlsitemap.models import Section
from django_xmlsitemap.sites import Site


def redirects_of(site: Site) -> Iterator[tuple[str, str]]:
    """Apply the changes that wait, then yield each former URL with the present one."""
    sitemap = catch_up(site, Budget(), JobKind.CHANGES)
    for section in Section.objects.filter(site=sitemap, active=True).order_by("provider"):
        context = SectionContext(site, section, Budget())
        rows = bulk.stream(
            former_addresses().filter(entry__section=section), "path", "entry", by="id"
        )
        while batch := list(islice(rows, bulk.BATCH)):
            entries = context.entries.filter(bulk.among("pk", [pk for _, pk in batch]))
            urls = present_urls(context, list(entries))
            for path, pk in batch:
                if pk in urls and urls[pk] != site.origin + path:
                    yield site.origin + path, urls[pk]
