"""Atom and RSS feeds of the pages that changed last."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from django.db.models import Max
from django.utils import feedgenerator

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import among
from django_xmlsitemap.models import Entry, Section, SitemapFile
from django_xmlsitemap.protocol import fields
from django_xmlsitemap.publishing import documents, labels
from django_xmlsitemap.publishing.documents import Edition
from django_xmlsitemap.publishing.picks import Pick, checked
from django_xmlsitemap.sites import Site

LENGTH = 100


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
    changes = checked(site, lambda: _latest_of_all(sections), budget)
    dates = [fields.instant(fields.parse_date(change.lastmod)) for change in changes]
    files = SitemapFile.objects.filter(section__in=sections, url_count__gt=0)
    updated = max(dates) if dates else files.aggregate(at=Max("lastmod"))["at"]
    if updated is None:
        return None
    url, title = address(site, name), labels.site_name(site)
    external = hubs.addresses(site, feeds=True)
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
            title=change.label,
            link=loc,
            description=None,
            unique_id=loc,
            unique_id_is_permalink=True,
            # Atom would write a `pubdate` as the time of first publication.
            **{"updateddate" if isinstance(writer, _Atom) else "pubdate": at},
        )
    edition = Edition.of(writer.writeString("utf-8").encode())
    return replace(edition, links=hubs.format_links(external, url)) if external else edition


def _latest_of_all(sections: list[Section]) -> list[Pick]:
    return sorted((pick for section in sections for pick in _latest(section)), reverse=True)[
        :LENGTH
    ]


def _latest(section: Section) -> list[Pick]:
    """Read the files with the newest dates, until no other can hold one of the latest changes.

    Changed pages gather in one file, so that is usually enough. Dates are in UTC, and sort as text.
    """
    dated = SitemapFile.objects.filter(section=section).exclude(newest_lastmod="")
    files = sorted(dated.values_list("newest_lastmod", "pk"), reverse=True)
    rows = Entry.objects.filter(lastmod__gt="").order_by("-lastmod", "-changed_at", "-pk")
    picks: list[Pick] = []
    count = 1
    while files:
        wanted = rows.filter(among("file__pk", [pk for _, pk in files[:count]]))
        picks += (Pick(*row) for row in wanted.values_list(*Pick._fields)[:LENGTH])
        # A page may move between two files while they are read.
        picks = sorted({pick.pk: pick for pick in picks}.values(), reverse=True)[:LENGTH]
        oldest = picks[-1].lastmod if len(picks) == LENGTH else ""
        files, count = [file for file in files[count:] if file[0] >= oldest], count * 4
    return picks
