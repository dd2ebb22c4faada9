"""Exports the sites that need it, one export at a time, and remembers how that went."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from django.core.files.storage import FileSystemStorage, Storage, storages
from django.db import Error as DatabaseError
from django.db.models import QuerySet

from django_xmlsitemap.catalog.jobs import small_sites
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import SitemapError
from django_xmlsitemap.features.export import layout, site_export
from django_xmlsitemap.features.export.destination import Destination, LeaseLostError, digest
from django_xmlsitemap.features.export.folder import Folder, OutOfTimeError, Result
from django_xmlsitemap.features.export.models import Export
from django_xmlsitemap.models import Lease
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers.errors import raise_if_interrupted
from django_xmlsitemap.sites import Site, get_sites

logger = logging.getLogger("django_xmlsitemap")

LAST_EXPORT = "last export"
# How often an idle site's directory is listed, to find files that somebody deleted.
_RELIST_EVERY = timedelta(days=1)
_FORGET_AFTER = timedelta(days=400)
_POLL = 0.2


def export(budget: Budget) -> list[str]:
    """Write the files that have changed to EXPORT_STORAGE. Return what failed."""
    return to_storage(budget).failures


def publish(budget: Budget) -> tuple[set[str], list[str]]:
    """Do the same before search engines are told of a change."""
    # Beat starts the export and notify tasks at the same moment. A run, with no limit, goes on.
    result = to_storage(budget, waits=budget.left < math.inf)
    return result.behind, result.failures


def to_storage(budget: Budget, *, waits: bool = False) -> Result:
    """Bring EXPORT_STORAGE in step, as far as time allows, unless another export holds it."""
    if not settings.EXPORT_STORAGE or settings.STAGING:
        return Result()
    sites = get_sites()
    result = Result(behind={site.name for site in sites})
    rows = Export.objects.filter(place=Export.STORAGE)
    with suppress(LeaseLostError, OutOfTimeError), _reporting("The export", rows, result):
        storage = storages[settings.EXPORT_STORAGE]
        wanted = layout.directories(sites, layout.root_of(storage))
        destination = _wait_for_lease(storage, budget, waits=waits)
        with destination.lease as held:
            if held:
                _export(wanted, destination, Export.STORAGE, result, recheck=False)
                Lease.objects.update_or_create(name=LAST_EXPORT, defaults={"until": now()})
    return result


def to_directory(path: Path) -> Result:
    """Catch up, wait for any other export to this directory, and compare every file."""
    if settings.STAGING:
        raise SitemapError("Nothing is exported: XMLSITEMAP['STAGING'] is on.")
    sites = get_sites()
    result = Result(behind={site.name for site in sites})
    for site in busy_sites(sites, JobKind.ALL):
        catch_up(site, Budget())
    storage = FileSystemStorage(path, file_permissions_mode=0o644, directory_permissions_mode=0o755)
    wanted = layout.directories(sites)
    destination = _wait_for_lease(storage, Budget(), waits=True)
    with destination.lease:
        _export(wanted, destination, digest(bytes(path.resolve())), result, recheck=True)
    Export.objects.filter(exported_at__lt=now() - _FORGET_AFTER).delete()
    return result


def _wait_for_lease(storage: Storage, budget: Budget, *, waits: bool) -> Destination:
    while not (destination := Destination(storage, budget)).lease and waits and not budget.spent:
        time.sleep(_POLL)
    return destination


def _export(
    wanted: dict[str, Site], destination: Destination, place: str, result: Result, *, recheck: bool
) -> None:
    rows = _rows(place, wanted)
    mark = destination.mark()
    if wanted and not recheck:
        # No crawler's request checks an exported file, so look for silent changes as one would.
        # The sites take turns by the minute, so that many cost no more than one.
        due = [*wanted.values()][int(now().timestamp() // 60) % len(wanted)]
        small_sites.refresh(due, destination.budget, JobKind.CHANGES)
    busy = {site.name for site in busy_sites(get_sites(), JobKind.CHANGES)}
    stamps, long_ago = site_export.stamps(), now() - _RELIST_EVERY
    # A site that has moved is in its new directory before it leaves the old one.
    for row in sorted(rows, key=lambda row: row.directory not in wanted):
        site = wanted.get(row.directory)
        if site is None and row.site in result.behind:
            continue
        idle = (
            site
            and (row.site, row.mark, row.stamp) == (site.name, mark, stamps.get(site.name))
            and not (row.error or site.name in busy)
            and row.exported_at
            and row.exported_at > long_ago
        )
        if idle and not recheck:
            result.behind.discard(row.site)
            continue
        stored = Export.objects.filter(pk=row.pk)
        with _reporting(f"The export of {site.name if site else row.site}", stored, result):
            destination.renew_lease()
            folder = Folder(destination, row.directory, result)
            if site is None:
                folder.keep_only([])
                stored.delete()
                continue
            if recheck:
                folder.forget_digests()
            stamp = site_export.copy(site, destination, folder, recheck=recheck)
            stored.update(site=site.name, mark=mark, stamp=stamp, exported_at=now(), error="")
            result.behind.discard(site.name)


def _rows(place: str, wanted: dict[str, Site]) -> list[Export]:
    """Record each directory before it is written to, so that it can be emptied one day."""
    rows = Export.objects.filter(place=place).order_by("pk")
    known = set(rows.values_list("directory", flat=True))
    Export.objects.bulk_create(
        Export(place=place, site=site.name, directory=directory)
        for directory, site in wanted.items()
        if directory not in known
    )
    return list(rows)


@contextmanager
def _reporting(subject: str, rows: QuerySet[Export], result: Result) -> Iterator[None]:
    """Record a failure, so that the other sites, and the rest of the run, can go on."""
    try:
        yield
    except (DatabaseError, LeaseLostError, OutOfTimeError):
        raise
    except Exception as error:  # Each storage has errors of its own.
        raise_if_interrupted(error)
        logger.exception("%s failed.", subject)
        text = str(error) if isinstance(error, SitemapError) else f"{type(error).__name__}: {error}"
        rows.update(error=text[:1_000])
        result.failures.append(f"{subject} failed: {text}")
