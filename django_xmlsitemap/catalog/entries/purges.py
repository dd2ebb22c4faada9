"""Gathers the files that a locked batch changes, and sends `files_changed` once it commits."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.db.locks import batch_notes
from django_xmlsitemap.models import Section, SitemapFile
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.signals import files_changed
from django_xmlsitemap.sites import Site, get_sites

_FILE_FORMATS = ("xml", "xml.gz", "txt", "html")
# These are made from all of a site's files, so a change to any file may change them.
_OVERVIEWS = (*(f"sitemap.{suffix}" for suffix in (*_FILE_FORMATS, "atom", "rss")), "llms.txt")
_PURGE = "xmlsitemap_purge"


class _Purge:
    """The stems of the changed files, by the name of their site."""

    def __init__(self) -> None:
        self.stems: dict[str, set[str]] = {}

    def send(self) -> None:
        sites = get_sites()
        for name, stems in self.stems.items():
            if site := sites.get(name):
                files_changed.send_robust(Site, site=site, urls=_addresses(site, stems))


def _addresses(site: Site, stems: set[str]) -> list[str]:
    """Files come first, so that a crawler that gets the new index gets the new files too."""
    names = [f"{stem}.{suffix}" for stem in sorted(stems) for suffix in _FILE_FORMATS]
    directories = dict.fromkeys([site.sitemap_url, site.url])
    return [directory + name for name in (*names, *_OVERVIEWS) for directory in directories]


def _is_wanted() -> bool:
    return bool(files_changed.receivers) and not settings.STAGING


def _stems(site_name: str) -> set[str]:
    """The purge is kept with the lock, and so is dropped with a batch that fails."""
    purge: _Purge | None = batch_notes().get(_PURGE)
    if purge is None:
        purge = batch_notes()[_PURGE] = _Purge()
        transaction.on_commit(purge.send, using=connection().alias, robust=True)
    return purge.stems.setdefault(site_name, set())


def note_index(site_name: str) -> None:
    """Under the lock, note that a site's index has changed."""
    if _is_wanted():
        _stems(site_name)


def note(site: Site, section: Section, numbers: Iterable[int]) -> None:
    """Under the lock, note that files of a section changed or went. None is served until built."""
    if _is_wanted() and section.is_built:
        for number in numbers:
            _stems(site.name).add(file_stem(section.provider, number))


def note_files(files: QuerySet[SitemapFile]) -> None:
    """Do the same for files of any sites."""
    if _is_wanted():
        served = files.filter(section__is_built=True)
        rows = served.values_list("section__site__name", "section__provider", "number")
        for name, provider, number in rows:
            _stems(name).add(file_stem(provider, number))
