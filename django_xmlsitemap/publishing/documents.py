"""The current index and files of a site, brought up to date first. Every reader comes here."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha1
from typing import Any

from django.db.models import Exists, F, Q, QuerySet

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.catalog.context import SectionContext, load_section
from django_xmlsitemap.catalog.entries.files import FileAllocator, files_without_bodies
from django_xmlsitemap.catalog.entries.rendering import pack, stored_as
from django_xmlsitemap.catalog.jobs import (
    key_checks,
    maintenance,
    pending_changes,
    scheduler,
    verification,
)
from django_xmlsitemap.catalog.jobs.configuration import (
    configuration,
    configure,
    is_deploying,
    stored_map,
)
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.exceptions import NotReadyError, ProviderError
from django_xmlsitemap.models import Document, Section, SiteMap, SitemapFile
from django_xmlsitemap.models.base import now
from django_xmlsitemap.models.maps import NEWS, file_stem
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.publishing import renderer
from django_xmlsitemap.sites import Site, get_sites

_MAP_COLUMNS = ("configuration", "ready", "version", "rendered_version", "etag", "modified_at")


def _body_of(model: type[Document]) -> Prepared[Document]:
    columns = ("etag", "modified_at", "body")
    return Prepared(model, lambda pk: model.objects.filter(pk=pk).values_list(*columns))


def _unrendered(model: type[Document]) -> Prepared[Document]:
    def build(pk: Any, rendered: Any, site: Any, configured: Any) -> QuerySet[Any]:
        ours = Q(name=site, configuration=configured)
        # MySQL refuses an UPDATE with a subquery on its own table.
        is_ours = ours if model is SiteMap else Exists(SiteMap.objects.filter(ours))
        return model.objects.filter(is_ours, pk=pk, rendered_version=rendered).values_list("pk")

    return Prepared(model, build)


def _with_state(site: Any, provider: Any, number: Any) -> QuerySet[SitemapFile]:
    """One statement, so that a change is seen either as waiting or as applied."""
    return (
        SitemapFile.objects.defer("body")
        .filter(section__site__name=site, section__provider=provider, number=number)
        .annotate(
            has_changes=Exists(pending_changes.waiting_for(provider, site)),
            resync_requested=F("section__resync_requested"),
            section_resync_completed=F("section__resync_completed"),
            is_built=F("section__is_built"),
            active=F("section__active"),
            error=F("section__error"),
            ready=F("section__site__ready"),
            configuration=F("section__site__configuration"),
        )
    )


def _with_map(name: Any, at: Any, since: Any) -> QuerySet[Section]:
    """One statement too: a site's sections, what waits for each, and the state of its index."""
    columns = {f"map_{column}": F(f"site__{column}") for column in _MAP_COLUMNS}
    found = scheduler.sections(at).filter(site__name=name).order_by()
    return found.defer("latest", "warnings", "job_warnings").annotate(
        has_overdue=scheduler.has_overdue(since), **columns
    )


_BODIES: dict[type, Prepared[Document]] = {
    model: _body_of(model) for model in (SiteMap, SitemapFile)
}
_UNRENDERED: dict[type, Prepared[Document]] = {
    model: _unrendered(model) for model in (SiteMap, SitemapFile)
}
_file_with_state = Prepared(SitemapFile, _with_state)
_file_with_body = Prepared(SitemapFile, lambda **which: _with_state(**which).defer(None))
_sections_with_map = Prepared(Section, _with_map)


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
    # For a news file of release 0.1 that has emptied: the name of the one that took its place.
    successor: str = ""

    @classmethod
    def of(cls, body: bytes) -> "Edition":
        """Return the edition of a body that is made for each request, and so has no date."""
        return cls(sha1(body, usedforsecurity=False).hexdigest(), None, packed=pack(body))

    def complete(self) -> "Edition | None":
        """Return this edition or a later one, with its body. None if the file has just gone."""
        if self.stored is None:
            return self
        for etag, modified_at, body in _BODIES[type(self.stored)].tuples(pk=self.stored.pk):
            if etag:
                return Edition(etag, modified_at, None, bytes(body), self.lastmod, self.links)
        return None

    @property
    def xml(self) -> bytes:
        """The body of a complete edition."""
        return gzip.decompress(self.packed)


def ready_map(site: Site, budget: Budget) -> SiteMap:
    """Catch up, and return a site's map. Raise NotReadyError until it has been built once."""
    sitemap = scheduler.catch_up(site, budget)
    if not sitemap.ready:
        raise NotReadyError("The sitemap is being built.")
    scheduler.check_files(get_sites(), budget, sitemap)
    sitemap = stored_map(site) or sitemap
    if sitemap.rendered_version != sitemap.version and _split(site, sitemap.pk, budget):
        sitemap = stored_map(site) or sitemap
    return sitemap


def _settled_map(site: Site) -> SiteMap | None:
    """Return a site's map, by one query, if `ready_map` would find nothing to do."""
    found: list[Any] = _sections_with_map(
        name=site.name, at=now(), since=key_checks.verified_since()
    )
    if not found or any(scheduler.due(s) or _awaits_key_check(s) for s in found):
        return None
    values = {name: getattr(found[0], f"map_{name}") for name in _MAP_COLUMNS}
    sitemap = bulk.new(SiteMap, id=found[0].site_id, name=site.name, **values)
    is_rendered = sitemap.ready and sitemap.rendered_version == sitemap.version
    return sitemap if is_rendered and sitemap.configuration == configuration(site) else None


def _awaits_key_check(section: Any) -> bool:
    provider = registry.get(section.provider)
    return bool(section.has_overdue and provider and issubclass(provider, ModelProvider))


def index(site: Site, budget: Budget) -> Edition | None:
    """Return a site's index, or None if it has nothing to list."""
    sitemap = _settled_map(site) or ready_map(site, budget)
    edition = _edition(site, sitemap, lambda: (renderer.index(site, sitemap.pk), None))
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
    """Return a file with no withdrawn page in it, or None if there is no such file.

    `with_body` saves a query for a caller that will surely `complete` the edition.
    """
    load = _file_with_body if with_body else _file_with_state
    found = load(site=site.name, provider=provider, number=number)
    if not found and number == NEWS:
        # A crawler that was given this address need not fetch the index, and a first article
        # may be waiting.
        sections(site, budget)
        found = load(site=site.name, provider=provider, number=number)
    if not found:
        return None
    stored: Any = _checked(site, provider, found[0], budget)
    if stored and stored.verified_at is None and stored.version != found[0].version:
        # It gained pages that were not read, perhaps after its keys were.
        stored = _verify(site, stored, budget)
    name = f"{file_stem(provider, number)}.xml"
    edition = stored and _edition(site, stored, lambda: renderer.urlset(site, stored, name))
    if edition and number > NEWS and not stored.url_count:
        edition = replace(edition, successor=f"{file_stem(provider, NEWS)}.xml")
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


def _checked(site: Site, provider: str, stored: SitemapFile, budget: Budget) -> SitemapFile | None:
    if _is_current(stored, site):
        if not key_checks.is_due(stored):
            return stored
        context = SectionContext(site, Section(pk=stored.section_id, provider=provider), budget)
        if key_checks.passes(context, stored):
            return stored
    return _verify(site, stored, budget)


def _is_current(stored: Any, site: Site) -> bool:
    """Say whether nothing but a silent change could have made a file wrong."""
    return bool(
        (stored.active and stored.is_built and stored.ready)
        and not (stored.error and key_checks.is_due(stored))
        and not (stored.has_changes or stored.has_links or stored.is_news)
        and stored.resync_requested <= stored.section_resync_completed
        and stored.configuration == configuration(site)
        and FileAllocator(site, Section(), now()).fits(stored)
    )


def _verify(site: Site, stored: SitemapFile, budget: Budget) -> SitemapFile | None:
    sitemap = configure(site, budget)
    context = SectionContext(site, load_section(stored.section_id), budget)
    if not context.section.active:
        if is_deploying(site):
            raise NotReadyError("The file is one of another version's, which can check it.")
        return None
    if not (sitemap.ready and context.section.is_built):
        raise NotReadyError("The sitemap is being built.")
    if not FileAllocator(site, context.section, now()).fits(stored):
        _split(site, sitemap.pk, budget)
    try:
        verification.verify_file(context, stored)
    except ProviderError as error:
        context.set_error(str(error))
        raise
    return _reload(stored)


def _reload(stored: SitemapFile) -> SitemapFile | None:
    return files_without_bodies().filter(pk=stored.pk).first()


def _split(site: Site, sitemap_id: int, budget: Budget) -> bool:
    """Bring a site's files within the limits, and return whether any was over."""
    over = maintenance.oversized(site).filter(section__site_id=sitemap_id, section__active=True)
    sections = list(Section.objects.filter(pk__in=over.values("section_id")))
    for section in sections:
        if not maintenance.split(SectionContext(site, section, budget)):
            raise NotReadyError("The files are being split to fit the new limits.")
    return bool(sections)


def _edition(
    site: Site, document: Document, render: Callable[[], tuple[bytes | None, str | None]]
) -> Edition | None:
    lastmod = getattr(document, "lastmod", None)
    if document.rendered_version == document.version:
        loaded = bytes(vars(document).get("body", b""))
        unread = None if loaded else document
        current = Edition(document.etag, document.modified_at, unread, loaded, lastmod)
        return current if document.etag else None
    body, key_runs = render()
    stored = stored_as(document, body)
    values: dict[str, Any] = {"rendered_version": document.version} | (
        {} if stored["etag"] == document.etag else stored
    )
    if key_runs is not None:
        values["key_runs"] = key_runs
    # If another process has stored its rendering or is writing, ours is as good but has no date.
    # Nor may we store it if a process with other settings has had its turn meanwhile.
    won = _UNRENDERED[type(document)].update_if_free(
        values,
        pk=document.pk,
        rendered=document.rendered_version,
        site=site.name,
        configured=configuration(site),
    )
    modified_at = stored["modified_at"] if won else None
    return Edition(stored["etag"], modified_at, None, stored["body"], lastmod) if body else None
