"""Notices a change of settings or providers, and adapts what is stored.

Each map keeps, as JSON, the configuration that it was made for. Every request compares that with
its own. So a deploy that adds a provider, or changes a domain or a URL pattern, needs no command to
take effect.

During a rolling deploy, old and new processes take turns, and the stored configuration flips each
time. Neither can tell which of them is the newer, so a flip has to be cheap and to lose nothing:

- A section whose provider is missing is only made inactive. It leaves the index at once, but keeps
  its entries and files for a day, in case the next request comes from a process that has it.
- A configuration that the map had within `OVERLAP` calls for no resync and moves no date. The
  sections that it affects get one sync after the last flip, by whichever code has stayed.
"""

import json
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.catalog.entries import homes, purges
from django_xmlsitemap.catalog.entries.duplicates import OWNING, queue_reread
from django_xmlsitemap.catalog.entries.files import touch
from django_xmlsitemap.catalog.jobs import renamed_sites
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.leases import is_taken, mark
from django_xmlsitemap.db.locks import locked, maps_locked_with
from django_xmlsitemap.models import (
    Entry,
    KeyRange,
    Section,
    SiteMap,
    SitemapFile,
    State,
)
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import Provider, home_of
from django_xmlsitemap.providers.fingerprints import code_version, fingerprint_version
from django_xmlsitemap.sites import Site, get_sites

SCAN_EVERY = timedelta(minutes=10)
OVERLAP = timedelta(minutes=15)
KEEP_INACTIVE = timedelta(days=1)


def configuration(site: Site) -> str:
    """Return everything, outside the database, that a site's stored map depends on."""
    links = hubs.addresses(site, embedded=True)
    return json.dumps(
        {
            "first": site.is_first,  # With the URL, for `site_names`.
            "read": [site.url, settings.MAX_BYTES - hubs.file_overhead(site)],
            "written": [
                site.sitemap_url,
                settings.CHANGEFREQ,
                settings.PRIORITY,
                links,
                xml.STYLESHEET,
            ],
            "max_urls": settings.MAX_URLS,
            "policy": settings.HINT_POLICY,
            "homes": homes.outline(site),
            "code": {p.name: code_version(p) for p in registry.providers(site)},
            "providers": {p.name: _details(p) for p in registry.providers(site)},
            # Those that may become its guests. See `guests.py`.
            "others": {
                p.name: [home.name, home.url, code_version(p), *_details(p)]
                for p in registry.providers_elsewhere(site)
                if (home := home_of(p))
            },
        },
        default=str,
    )


def _details(provider: type[Provider]) -> list[object]:
    return [
        fingerprint_version(provider),
        [*provider.languages, provider.x_default],
        provider.changefreq,
        provider.priority,
        provider.latest,
        *provider._options(),
    ]


def maps() -> QuerySet[SiteMap]:
    """Return all sites' maps, without their indexes."""
    return SiteMap.objects.defer("body")


def stored_map(site: Site) -> SiteMap | None:
    """Return a site's map as it is now, if it has one."""
    return next(iter(maps().filter(name=site.name)), None)


def is_configured_as_ours(site: Site) -> bool:
    """Say whether a map is for this process's settings and code. During a deploy it may not be."""
    return maps().filter(name=site.name, configuration=configuration(site)).exists()


def configure(site: Site, budget: Budget) -> SiteMap:
    """Return a site's map, made or adapted to suit the present configuration."""
    wanted = configuration(site)
    stored = stored_map(site)
    if stored and stored.configuration == wanted:
        return stored
    return adapt(site.name, wanted, budget)


def is_deploying(site: Site) -> bool:
    """Say whether this process takes turns with others that have another configuration."""
    return is_taken(_mark(site.name, configuration(site)))


def _mark(site_name: str, configuration: str) -> str:
    return f"configuration {site_name} {configuration}"


def adapt(site_name: str, wanted: str, budget: Budget) -> SiteMap:
    """Return a site's map, adapted to this configuration."""
    with locked(budget, site_name):
        sitemap = maps().get_or_create(name=site_name)[0]
        if (former := sitemap.configuration) != wanted:
            old, new = json.loads(former or "{}"), json.loads(wanted)
            # Once the map has been adapted to a configuration, coming back to it changes little.
            is_back = is_taken(_mark(site_name, wanted))
            _adapt_sections(sitemap, old, new, is_back=is_back)
            if old:
                _adapt_files(sitemap, old, new, is_back=is_back)
                mark(_mark(site_name, former), OVERLAP)
                purges.note_index(site_name)
            else:
                renamed_sites.inherit(site_name, new["read"][0])
            sitemap.configuration = wanted
            maps().filter(pk=sitemap.pk).update(configuration=wanted, version=F("version") + 1)
    return sitemap


def add_guest(site: Site, provider: str, budget: Budget) -> None:
    """Give a site a section for a provider that runs on another."""
    sitemap = configure(site, budget)
    with locked(budget, site.name):
        section = Section.objects.get_or_create(site=sitemap, provider=provider)[0]
        if not section.active:
            _restart(section, active=True, deactivated_at=None, is_built=False)
            maps().filter(pk=sitemap.pk).update(version=F("version") + 1)


def _adapt_sections(
    sitemap: SiteMap, old: dict[str, Any], new: dict[str, Any], *, is_back: bool
) -> None:
    sections = {section.provider: section for section in Section.objects.filter(site=sitemap)}
    is_read_otherwise = new["read"] != old.get("read")
    for name, details in new["providers"].items():
        section = sections.pop(name, None)
        if section is None:
            Section.objects.create(site=sitemap, provider=name)
        elif not section.active and (not section.deactivated_at or is_due_to_retire(section)):
            _restart(section, active=True, deactivated_at=None, is_built=False)
        elif not section.active or details != old["providers"].get(name) or is_read_otherwise:
            if not section.active:
                _set_active(section, sitemap.name, active=True)
            _read_again(section, is_back=is_back)
        # During an upgrade, a process of the previous release may store one without "code".
        elif new["code"][name] != old.get("code", {}).get(name):
            _sync_later(section, OVERLAP if is_back else timedelta(0))
    for name, section in sections.items():
        before, after = (each.get("others", {}).get(name) for each in (old, new))
        if section.active and not (before and after):
            _set_active(section, sitemap.name, active=False)
        elif section.active and (before != after or is_read_otherwise):
            _read_again(section, is_back=is_back)  # It is a guest, and stays one.


def _read_again(section: Section, *, is_back: bool) -> None:
    if is_back:
        _sync_later(section, OVERLAP)
    else:
        _restart(section)


def _adapt_files(
    sitemap: SiteMap, old: dict[str, Any], new: dict[str, Any], *, is_back: bool
) -> None:
    sections = Section.objects.filter(site=sitemap)
    files = SitemapFile.objects.filter(section__in=sections)
    has_moved = new["read"][0] != old["read"][0]
    if has_moved and not is_back:
        touch(files, now())
    elif has_moved or new["written"] != old["written"]:
        files.update(version=F("version") + 1)
    if any(new[key] != old[key] for key in ("read", "written", "max_urls")):
        purges.note_files(files)  # One that is over a new limit is split when it is next fetched.
    if new["policy"] != old["policy"] and not is_back:
        Entry.objects.filter(section__in=sections, state=State.LISTED).update(review_at=now())
    if new["homes"] != old["homes"] and (site := get_sites().get(sitemap.name)):
        paths = homes.paths(new["homes"]) | homes.paths(old["homes"])
        found = Entry.objects.filter(url_hash__in=[*map(site.hash, paths)], section__in=sections)
        found.filter(state__in=(State.LISTED, State.EXCLUDED)).update(review_at=now())


def is_due_to_retire(section: Section) -> bool:
    """Say whether a section has been inactive for so long that it is to be emptied."""
    return bool(section.deactivated_at and section.deactivated_at <= now() - KEEP_INACTIVE)


def _set_active(section: Section, site_name: str, *, active: bool) -> None:
    """Put a section into its index, or take it out. Its entries and files stay as they are."""
    Section.objects.filter(pk=section.pk).update(
        active=active, deactivated_at=None if active else now()
    )
    # Other pages may name its pages as alternates, or have the same URLs.
    files = SitemapFile.objects.filter(section__site__in=maps_locked_with(site_name))
    files.filter(has_links=True).update(version=F("version") + 1)
    purges.note_files(files.filter(Q(has_links=True) | Q(section=section)))
    duplicates = Entry.objects.filter(state=State.DUPLICATE).select_related("section")
    if active:
        queue_reread(site_name, duplicates.filter(section=section))
    else:
        its_urls = Entry.objects.filter(section=section, state__in=OWNING).values("url_hash")
        queue_reread(site_name, duplicates.filter(url_hash__in=its_urls, section__active=True))


def _sync_later(section: Section, delay: timedelta) -> None:
    """Have a section synced once the deploy is over. A scan is cheap enough to do before."""
    SitemapFile.objects.filter(section=section, verified_at__isnull=False).update(verified_at=None)
    values = {"sync_due_at": now() + delay}
    if delay and section.scanned_at and not (section.sync_due_at and section.sync_due_at > now()):
        values["scanned_at"] = section.scanned_at - SCAN_EVERY
    Section.objects.filter(pk=section.pk).update(**values)


def _restart(section: Section, **values: Any) -> None:
    KeyRange.objects.filter(section=section).delete()
    Section.objects.filter(pk=section.pk).update(
        job=Section.Job.NONE,
        job_started_at=None,
        resync_requested=F("version") + 1,
        version=F("version") + 1,
        error="",
        **values,
    )
