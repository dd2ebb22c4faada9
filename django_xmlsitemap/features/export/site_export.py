"""Brings one site's directory in step with its map: the files, the index, then what is obsolete."""

from collections.abc import Iterator

from django.db.models import Count, F, Max, Q, Sum
from lxml import etree

from django_xmlsitemap.catalog.jobs.scheduler import sections
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import NotReadyError, ProviderError, SitemapError
from django_xmlsitemap.features.export.destination import Destination, digest
from django_xmlsitemap.features.export.folder import INDEX, Folder
from django_xmlsitemap.models import SiteMap, SitemapFile
from django_xmlsitemap.models.maps import file_stem, parse_file_name
from django_xmlsitemap.protocol.xml import STYLESHEET
from django_xmlsitemap.publishing import documents, html, renderer
from django_xmlsitemap.sites import Site

# Reading a file may withdraw pages, and editors do not wait, so the map may move meanwhile.
_ATTEMPTS = 4
# For one document: well within the lease. A long sync is other tasks' work.
_SECONDS = 20


def stamps(site: Site | None = None) -> dict[str, str]:
    """Return, by name, a value that changes whenever any of a site's documents may have."""
    maps = SiteMap.objects.filter(name=site.name) if site else SiteMap.objects.all()
    rows = maps.values_list("name", "version").annotate(
        Count("sections__files"), Sum("sections__files__version"), Max("sections__files__lastmod")
    )
    return {row[0]: digest(repr(row).encode()) for row in rows.order_by()}


def copy(site: Site, destination: Destination, folder: Folder, *, recheck: bool) -> str:
    """Export a site, and return the stamp of a state that the export is no older than.

    A crawler may read the directory at any moment, so the index must never name a file that is not
    there. New files are written first, then the index, and only then are obsolete files deleted.

    The map may change meanwhile, as when an editor deletes the last page of a file. That shows as a
    new stamp, and the copy is repeated, up to `_ATTEMPTS` times. The stamp returned is the one from
    before the last attempt, so a change that came during it is picked up by the next export.
    """
    sitemap = documents.ready_map(site, Budget(_SECONDS))
    stamp = stamps(site)[site.name]
    for left in reversed(range(_ATTEMPTS)):
        index = documents.index(site, Budget(_SECONDS))
        index = index and index.complete()
        names = list(_files_in(index)) if index else []
        names += [name for name in _news_files(sitemap) if name not in names]
        current = set() if recheck else _up_to_date(site, folder)
        stale = [name for name in names if name not in current]
        all_exist, failure = _copy_files(site, destination, folder, stale)
        # A failing provider keeps its old files, and the others' withdrawals still go out.
        if failure and all_exist and not all(map(folder.has, names)):
            raise failure
        before, stamp = stamp, stamps(site)[site.name]
        if all_exist and (stamp == before or (index and not left)):
            if index:
                folder.put(INDEX, index)
                folder.put(STYLESHEET, html.stylesheet(STYLESHEET))
            folder.keep_only([INDEX, STYLESHEET, *names] if index else names)
            if failure:
                raise failure
            return before
        recheck = False
    raise NotReadyError("Files kept vanishing while they were copied.")


def _files_in(index: documents.Edition) -> Iterator[str]:
    for loc in etree.fromstring(index.xml).iterfind("{*}sitemap/{*}loc"):
        yield (loc.text or "").rpartition("/")[2]


def _news_files(sitemap: SiteMap) -> list[str]:
    """These keep their addresses while they are empty, and so out of the index."""
    files = renderer.served_files(sitemap.pk).filter(is_news=True)
    return [f"{file_stem(*row)}.xml" for row in files.values_list("section__provider", "number")]


def _up_to_date(site: Site, folder: Folder) -> set[str]:
    """Return the files that are stored as they were last rendered, with no change waiting."""
    waiting = Q(has_changes=True) | Q(resync_requested__gt=F("resync_completed"))
    current = sections().filter(~waiting, site__name=site.name).values_list("pk", flat=True)
    files = SitemapFile.objects.filter(section__in=list(current), rendered_version=F("version"))
    rows = files.filter(is_news=False).values_list("section__provider", "number", "etag")
    etags = {f"{file_stem(provider, number)}.xml": etag for provider, number, etag in rows}
    return {name for name, etag in etags.items() if folder.matches(name, etag)}


def _copy_files(
    site: Site, destination: Destination, folder: Folder, names: list[str]
) -> tuple[bool, SitemapError | None]:
    """Return whether all of them still exist, and the first failure of a provider."""
    folder.expect([INDEX, *names])
    all_exist = True
    failed: dict[str, SitemapError] = {}
    for provider, number in filter(None, map(parse_file_name, names)):
        if provider in failed:
            continue
        destination.renew_lease()
        try:
            edition = documents.file(site, provider, number, Budget(_SECONDS))
        except (NotReadyError, ProviderError) as error:
            failed[provider] = error
        else:
            name = f"{file_stem(provider, number)}.xml"
            all_exist &= edition is not None and folder.put(name, edition)
    return all_exist, next(iter(failed.values()), None)
