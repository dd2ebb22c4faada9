"""Writes the XML of files and indexes from what is stored. No provider code runs here."""

from collections.abc import Container

from django.db.models import QuerySet

from django_xmlsitemap.catalog.entries import rendering
from django_xmlsitemap.models import Entry, Link, SitemapFile, State
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.protocol import limits, xml
from django_xmlsitemap.sites import Site


def indexed_files(sitemap_id: int) -> QuerySet[SitemapFile]:
    """Return the files that a site's index names. The schema forbids an empty one."""
    return served_files(sitemap_id).filter(url_count__gt=0)


def served_files(sitemap_id: int) -> QuerySet[SitemapFile]:
    """Return those files, and the news files that are empty for now."""
    return SitemapFile.objects.filter(
        section__site_id=sitemap_id, section__active=True, section__is_built=True
    )


def index(site: Site, sitemap_id: int) -> bytes | None:
    """Return a site's index, or None if it would be empty, which the schema forbids."""
    files = list(indexed_files(sitemap_id).values_list("section__provider", "number", "lastmod"))
    if len(files) > limits.MAX_URLS:
        # An index cannot be longer or nested. The status reports this, with the remedy.
        files = sorted(files, key=lambda file: file[2])[-limits.MAX_URLS :]
    if not files:
        return None
    body = xml.index(
        (
            f"{site.sitemap_url}{file_stem(provider, number)}.xml",
            lastmod.isoformat(timespec="milliseconds"),
        )
        for provider, number, lastmod in sorted(files)
    )
    return xml.styled(body, limits.MAX_BYTES)


def urlset(site: Site, file: SitemapFile, name: str) -> bytes | None:
    """Return a file's XML, or None if it has just lost its last URL."""
    entries = Entry.objects.filter(file_id=file.pk)
    rows = [*entries.order_by("pk").values_list(*rendering.COLUMNS)]
    if not rows and not file.is_news:
        return None
    listed: Container[int] = ()
    if any(row[-1].startswith('{"links"') for row in rows):
        listed = listed_targets(entries)
    return rendering.urlset(site, name, rows, listed, news=file.is_news)


def listed_targets(entries: QuerySet[Entry]) -> set[int]:
    """Return the hashes of the listed URLs that these entries name as alternates."""
    links = Link.objects.filter(source__in=entries.values("url_hash"))
    targets = Entry.objects.filter(url_hash__in=links.values("target"), state=State.LISTED)
    return set(targets.filter(section__active=True).values_list("url_hash", flat=True))
