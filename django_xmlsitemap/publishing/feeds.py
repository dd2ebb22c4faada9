"""Atom and RSS feeds of the pages that changed last."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.db.models import Max
from django.utils import feedgenerator

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.catalog.context import SectionContext, load_section
from django_xmlsitemap.catalog.jobs import verification
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry, Section, SitemapFile, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import fields
from django_xmlsitemap.publishing import documents, labels
from django_xmlsitemap.publishing.documents import Edition
from django_xmlsitemap.sites import Site

LENGTH = 100


class _Change(NamedTuple):
    lastmod: str
    changed_at: datetime
    path: str
    section_id: int
    pk: int


class _Feed(feedgenerator.SyndicationFeed):
    link_element: str

    def latest_post_date(self) -> datetime:
        updated: datetime = self.feed["updated"]
        return updated

    def add_root_elements(self, handler: Any) -> None:
        super().add_root_elements(handler)
        for hub in self.feed["hubs"]:
            handler.addQuickElement(self.link_element, None, {"rel": "hub", "href": hub})


class _Atom(_Feed, feedgenerator.Atom1Feed):
    link_element = "link"


class _Rss(_Feed, feedgenerator.Rss201rev2Feed):
    link_element = "atom:link"


_FORMATS: dict[str, Any] = {"sitemap.atom": _Atom, "sitemap.rss": _Rss}
CONTENT_TYPES: dict[str, str] = {name: kind.content_type for name, kind in _FORMATS.items()}


def address(site: Site, name: str) -> str:
    """Return a feed's own URL. An export has no feeds, so they then stay on the site's host."""
    return (site.url if settings.EXPORT_STORAGE else site.sitemap_url) + name


def feed(site: Site, name: str, budget: Budget) -> Edition | None:
    """Return the feed of this file name, or None if the site has nothing to list."""
    sections = documents.sections(site, budget)
    changes = _certain_changes(site, sections, budget)
    dates = [fields.instant(fields.parse_date(change.lastmod)) for change in changes]
    files = SitemapFile.objects.filter(section__in=sections)
    updated = max(dates) if dates else files.aggregate(at=Max("lastmod"))["at"]
    if updated is None:
        return None
    url, title = address(site, name), labels.site_name(site)
    # The built-in hub does not take feeds as topics.
    external = [hub for hub in hubs.addresses(site) if hub != site.sitemap_url + hubs.ROUTE]
    writer = _FORMATS[name](
        title=f"Recent changes on {title}",
        description=f"The pages of {title} that changed last.",
        link=site.url,
        feed_url=url,
        feed_guid=url,
        author_name=title,
        updated=updated.astimezone(UTC).replace(microsecond=0),
        hubs=external,
    )
    for change, at in zip(changes, dates, strict=True):
        loc = site.origin + change.path
        writer.add_item(
            title=labels.readable(change.path),
            link=loc,
            description=None,
            unique_id=loc,
            unique_id_is_permalink=True,
            # Atom would write a `pubdate` as the time of first publication.
            **{"updateddate" if isinstance(writer, _Atom) else "pubdate": at},
        )
    edition = Edition.of(writer.writeString("utf-8").encode())
    return replace(edition, links=hubs.format_links(external, url)) if external else edition


def _certain_changes(site: Site, sections: list[Section], budget: Budget) -> list[_Change]:
    """Check the latest pages, and then those that take the place of any that were withdrawn.

    A page that changed after we began was read after that too. To check those would never end on
    a busy site, since each check brings in more of them.
    """
    began = now()
    checked: set[int] = set()
    while True:
        changes = sorted((c for section in sections for c in _latest(section)), reverse=True)
        changes = changes[:LENGTH]
        unchecked = [
            c for c in changes if c.pk not in checked and not (checked and c.changed_at > began)
        ]
        if not unchecked:
            return changes
        if checked and budget.spent:
            raise NotReadyError("The latest pages are still being checked.")
        for section_id in {change.section_id for change in unchecked}:
            ids = [change.pk for change in unchecked if change.section_id == section_id]
            context = SectionContext(site, load_section(section_id), budget)
            verification.verify_entries(context, Entry.objects.filter(pk__in=ids))
            checked.update(ids)


def _latest(section: Section) -> list[_Change]:
    """Dates are stored in UTC, so they sort as text."""
    dated = Entry.objects.filter(section=section, state=State.LISTED, lastmod__gt="")
    # First the oldest date, which the index gives: MySQL would sort all rows to break the ties.
    for oldest in dated.order_by("-lastmod").values_list("lastmod", flat=True)[LENGTH - 1 : LENGTH]:
        dated = dated.filter(lastmod__gte=oldest)
    rows = dated.order_by("-lastmod", "-changed_at", "-pk").values_list(*_Change._fields)
    return [_Change(*row) for row in rows[:LENGTH]]
