"""The current index and files of a site, brought up to date first. Every reader comes here."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha1
from typing import Any

from django.db.models import Exists, Q

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.files import FileAllocator, files_without_bodies
from django_xmlsitemap.catalog.entries.rendering import pack, stored_as
from django_xmlsitemap.catalog.jobs import maintenance, pending_changes, small_sites
from django_xmlsitemap.catalog.jobs.configuration import (
    configuration,
    configure,
    is_deploying,
    stored_map,
)
from django_xmlsitemap.catalog.jobs.verification import Check
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import update_if_free
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Document, Section, SiteMap, SitemapFile
from django_xmlsitemap.models.base import now
from django_xmlsitemap.models.maps import NEWS, file_stem
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.publishing import renderer
from django_xmlsitemap.sites import Site


@dataclass(frozen=True)
class Edition:
    """One state of a document. The gzipped body is read only when `complete` asks for it."""

    etag: str
    modified_at: datetime | None
    stored: Document | None = None
    packed: bytes = b""
    # For a file: its date in the index.
    lastmod: datetime | None = None
    # The XML's Link header, on a site that has a WebSub hub.
    links: str = ""

    @classmethod
    def of(cls, body: bytes) -> "Edition":
        """Return the edition of a body that is made for each request, and so has no date."""
        return cls(sha1(body, usedforsecurity=False).hexdigest(), None, packed=pack(body))

    def complete(self) -> "Edition | None":
        """Return this edition or a later one, with its body. None if the file has just gone."""
        if self.stored is None:
            return self
        row: Any = type(self.stored).objects.filter(pk=self.stored.pk)
        for etag, modified_at, body in row.values_list("etag", "modified_at", "body"):
            if etag:
                return Edition(etag, modified_at, None, bytes(body), self.lastmod, self.links)
        return None

    @property
    def xml(self) -> bytes:
        """The body of a complete edition."""
        return gzip.decompress(self.packed)


def ready_map(site: Site, budget: Budget) -> SiteMap:
    """Catch up, and return a site's map. Raise NotReadyError until it has been built once."""
    sitemap = small_sites.refresh(site, budget)
    if not sitemap.ready:
        raise NotReadyError("The sitemap is being built.")
    sitemap = stored_map(site) or sitemap
    if sitemap.rendered_version != sitemap.version and _split(site, sitemap.pk, budget):
        sitemap = stored_map(site) or sitemap
    return sitemap


def index(site: Site, budget: Budget) -> Edition | None:
    """Return a site's index, or None if it has nothing to list."""
    sitemap = ready_map(site, budget)
    edition = _edition(site, sitemap, lambda: renderer.index(site, sitemap.pk))
    if (
        edition is None
        and Section.objects.filter(site=sitemap, active=True, is_built=False).exists()
    ):
        raise NotReadyError("The sitemap is being built.")
    return _advertised(edition, site, "sitemap.xml")


def sections(site: Site, budget: Budget) -> list[Section]:
    """Catch up, and return the sections that a site's index is made of."""
    sitemap = ready_map(site, budget)
    active = Section.objects.filter(site=sitemap, active=True)
    found = sorted(active, key=lambda section: section.provider)
    is_built = [section for section in found if section.is_built]
    if len(is_built) < len(found) and not renderer.indexed_files(sitemap.pk).exists():
        raise NotReadyError("The sitemap is being built.")
    return is_built


def file(
    site: Site, provider: str, number: int, budget: Budget, *, with_body: bool = False
) -> Edition | None:
    """Return a file that has just been checked, or None if there is no such file.

    `with_body` saves a query for a caller that will surely `complete` the edition.
    """
    found = _with_state(site, provider, number)
    if found is None and number == NEWS:
        # A crawler that was given this address need not fetch the index, and a first article
        # may be waiting.
        sections(site, budget)
        found = _with_state(site, provider, number)
    if found and found.section.site.configuration != configuration(site):
        configure(site, budget)
        found = _with_state(site, provider, number)
    if found is None or (stored := _checked(site, found, budget, with_body=with_body)) is None:
        return None
    name = f"{file_stem(provider, number)}.xml"
    edition = _edition(site, stored, lambda: renderer.urlset(site, stored, name))
    return _advertised(edition, site, name)


def no_news(site: Site, provider: str) -> Edition | None:
    """Return the news file of a provider that has never had news, or None if it is not here."""
    section = Section.objects.filter(site__name=site.name, provider=provider, active=True).first()
    if section and not section.is_built:
        raise NotReadyError("The sitemap is being built.")
    return Edition.of(xml.urlset([])) if section else None


def _advertised(edition: Edition | None, site: Site, name: str) -> Edition | None:
    links = hubs.link_header(site, site.sitemap_url + name)
    return replace(edition, links=links) if edition and links else edition


def _with_state(site: Site, provider: str, number: int) -> Any:
    """Return a file and its section by one statement, so that a change is waiting or applied."""
    files = SitemapFile.objects.select_related("section__site").defer("body", "section__site__body")
    found = files.filter(section__site__name=site.name, section__provider=provider, number=number)
    waiting = pending_changes.waiting_for(provider, site.name)
    return next(iter(found.annotate(has_changes=Exists(waiting))), None)


def _checked(site: Site, file: Any, budget: Budget, *, with_body: bool) -> SitemapFile | None:
    """Check a file, and return it as it is afterwards."""
    section = file.section
    if not section.active:
        if is_deploying(site):
            raise NotReadyError("The file is one of another version's, which can check it.")
        return None
    if not (section.site.ready and section.is_built):
        raise NotReadyError("The sitemap is being built.")
    context = SectionContext(site, section, budget)
    if not (FileAllocator(site, section, now()).fits(file) or maintenance.split(context, file.pk)):
        raise NotReadyError("The file is being split to fit the new limits.")
    latest = (SitemapFile.objects.all() if with_body else files_without_bodies()).filter(pk=file.pk)
    check = Check(context, has_changes=file.has_changes)
    check.file(file)
    found = next(iter(latest), None)
    if found and found.version != file.version:
        # It may have gained pages meanwhile, from a read that began before this request.
        check.file(found)
        found = next(iter(latest.all()), None)
    return found


def _split(site: Site, sitemap_id: int, budget: Budget) -> bool:
    """Bring a site's files within the limits, and return whether any was over."""
    over = maintenance.oversized(site, settings.MAX_URLS).filter(
        section__site_id=sitemap_id, section__active=True
    )
    sections = list(Section.objects.filter(pk__in=over.values("section_id")))
    for section in sections:
        if not maintenance.split(SectionContext(site, section, budget)):
            raise NotReadyError("The files are being split to fit the new limits.")
    return bool(sections)


def _edition(site: Site, document: Document, render: Callable[[], bytes | None]) -> Edition | None:
    lastmod = getattr(document, "lastmod", None)
    if document.rendered_version == document.version:
        loaded = bytes(vars(document).get("body", b""))
        unread = None if loaded else document
        current = Edition(document.etag, document.modified_at, unread, loaded, lastmod)
        return current if document.etag else None
    body = render()
    stored = stored_as(document, body)
    values: dict[str, Any] = {"rendered_version": document.version} | (
        {} if stored["etag"] == document.etag else stored
    )
    # If another process has stored its rendering or is writing, ours is as good but has no date.
    # Nor may we store it if a process with other settings has had its turn meanwhile.
    ours = Q(name=site.name, configuration=configuration(site))
    # MySQL refuses an UPDATE with a subquery on its own table.
    is_ours = ours if isinstance(document, SiteMap) else Exists(SiteMap.objects.filter(ours))
    row = type(document).objects.filter(is_ours, pk=document.pk)
    won = update_if_free(row.filter(rendered_version=document.rendered_version), **values)
    modified_at = stored["modified_at"] if won else None
    return Edition(stored["etag"], modified_at, None, stored["body"], lastmod) if body else None
