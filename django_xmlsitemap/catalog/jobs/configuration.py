"""Notices a change of settings or providers, and adapts what is stored.

Each map keeps, as JSON, the configuration that it was made for. Every request compares that with
its own. So a deploy that adds a provider, or changes a domain, needs no command to take effect.
"""

import json
from typing import Any

from django.db.models import F, QuerySet

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.catalog.entries.files import touch
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.locks import locked
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.models import (
    Entry,
    KeyRange,
    PendingChange,
    Section,
    SiteMap,
    SitemapFile,
    State,
)
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.fingerprints import fingerprint_version
from django_xmlsitemap.sites import Site


def configuration(site: Site) -> str:
    """Return everything, outside the database, that a site's stored map depends on."""
    links = hubs.addresses(site, embedded=True)
    return json.dumps(
        {
            "read": [site.url, settings.MAX_BYTES - hubs.file_overhead(site)],
            "written": [site.sitemap_url, settings.CHANGEFREQ, settings.PRIORITY, links],
            "max_urls": settings.MAX_URLS,
            "policy": settings.HINT_POLICY,
            "providers": {
                p.name: [
                    fingerprint_version(p),
                    [*p.languages, p.x_default],
                    p.changefreq,
                    p.priority,
                    p.latest,
                ]
                for p in registry.providers(site)
            },
        },
        default=str,
    )


def maps() -> QuerySet[SiteMap]:
    """Return all sites' maps, without their indexes."""
    return SiteMap.objects.defer("body")


_map = Prepared(SiteMap, lambda name: maps().filter(name=name))


def stored_map(site: Site) -> SiteMap | None:
    """Return a site's map as it is now, if it has one."""
    return next(iter(_map(name=site.name)), None)


def configure(site: Site, budget: Budget) -> SiteMap:
    """Return a site's map, made or adapted to suit the present configuration."""
    wanted = configuration(site)
    stored = stored_map(site)
    if stored and stored.configuration == wanted:
        return stored
    with locked(budget):
        sitemap = maps().get_or_create(name=site.name)[0]
        if sitemap.configuration != wanted:
            _adapt(sitemap, json.loads(sitemap.configuration or "{}"), json.loads(wanted))
            sitemap.configuration = wanted
            maps().filter(pk=sitemap.pk).update(configuration=wanted, version=F("version") + 1)
    return sitemap


def _adapt(sitemap: SiteMap, old: dict[str, Any], new: dict[str, Any]) -> None:
    sections = {section.provider: section for section in Section.objects.filter(site=sitemap)}
    for name, details in new["providers"].items():
        section = sections.pop(name, None)
        if section is None:
            Section.objects.create(site=sitemap, provider=name)
        elif not section.active:
            _restart(section, active=True, is_built=False)
        elif details != old["providers"].get(name) or new["read"] != old["read"]:
            _restart(section)
    for section in sections.values():
        if section.active:
            deactivate(section, sitemap.name)
    if not old:
        return
    files = SitemapFile.objects.filter(section__in=Section.objects.filter(site=sitemap))
    if new["read"][0] != old["read"][0]:
        touch(files, now())
    elif new["written"] != old["written"]:
        files.update(version=F("version") + 1)
    if new["policy"] != old["policy"]:
        entries = Entry.objects.filter(section__in=Section.objects.filter(site=sitemap))
        entries.filter(state=State.LISTED).update(review_at=now())


def deactivate(section: Section, site_name: str) -> None:
    """Take a section out of its index, under the lock. `is_built` stays until it is emptied."""
    _restart(section, active=False, is_built=True)
    PendingChange.objects.filter(provider=section.provider, site=site_name).delete()


def _restart(section: Section, **values: bool) -> None:
    KeyRange.objects.filter(section=section).delete()
    Section.objects.filter(pk=section.pk).update(
        job=Section.Job.NONE,
        job_started_at=None,
        resync_requested=F("version") + 1,
        version=F("version") + 1,
        read_seconds=0,
        error="",
        **values,
    )
