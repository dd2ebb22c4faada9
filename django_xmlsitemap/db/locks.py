"""Locks that last until the end of a transaction. For longer work, see `leases`.

The catalog lock is made of rows of `Lease`, always taken in this order:

1. The row "catalog". Whoever has it alone has the lock of every site, and that is all there is on
   SQLite, which has one writer, and on MariaDB and MySQL, whose gap locks would make writers to
   different sites deadlock. On PostgreSQL writers share this row. So they keep out only earlier
   releases, and work inside the project's transaction, which may go on to any other site.
2. The site's own row or, if the site is *tied*, the one row that all tied sites use instead.

Alternates tie sites. Say example.com/a/ names example.de/a/, and the German page is withdrawn. That
batch also rewrites the English file, and must see every link that leads to its page. So the two
sites cannot write at once, and `tie()` is called before the first such link is stored.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from hashlib import sha1

from django.db import transaction
from django.db.models import QuerySet

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import connection, has_single_writer, in_transaction
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Lease, Link, SiteMap

CATALOG = "catalog"
# The name of the tied sites' row, and the `holder` of a tied site's own.
_TIED = "tied sites"
_SHARE = f"SELECT 1 FROM {Lease._meta.db_table} WHERE name = %s FOR SHARE"
# SQLite's waiting writers poll for the lock, at up to this many seconds apart.
_SQLITE_POLL = 0.1


def is_per_site() -> bool:
    """Say whether different sites can be written to at once."""
    return bool(connection().vendor == "postgresql")


@contextmanager
def locked(budget: Budget, site: str) -> Iterator[None]:
    """Hold a site's catalog lock, in a transaction. Whoever writes its entries or files must.

    The race that it prevents: two processes each find that the newest file has room for one more
    URL, or that nobody has /about/ yet, and both add theirs.

    It is a row lock, so it ends with its transaction even if the process is killed. It is held
    for one batch of about 10,000 rows at most, and no provider's code may run under it.

    A budget that does not wait gets an OperationalError at once if the lock is taken. It is also
    refused the lock inside the project's own transaction, which would keep it until its end.
    """
    with _catalog(budget):
        if is_per_site():
            _take_site(site, budget)
        yield


@contextmanager
def locked_where_free(budget: Budget, sites: Collection[str]) -> Iterator[set[str]]:
    """Hold the locks of many sites, passing over the busy ones. Yield the names of those held."""
    with _catalog(budget):
        if not is_per_site():
            yield set(sites)
            return
        rows = {_site_row(site): site for site in sites}
        free = Lease.objects.select_for_update(skip_locked=True).values_list("name", flat=True)
        held = {rows[name] for name in free.filter(name__in=rows, holder="")}
        if (tied := _marked(set(sites) - held, _TIED)) and free.filter(name=_TIED):
            held |= tied
        yield held


def tie(sites: Collection[str], budget: Budget) -> None:
    """Make these sites use the tied sites' lock from now on. Call it with no lock held."""
    if is_per_site():
        for site in set(sites) - _marked(sites, _TIED):
            with locked(budget, site):
                Lease.objects.filter(name=_site_row(site), holder="").update(holder=_TIED)


def maps_locked_with(site: str) -> QuerySet[SiteMap]:
    """Under a site's lock, return the maps that it covers. No others can link to the site."""
    maps = SiteMap.objects.all()
    if not is_per_site():
        return maps
    apart = _marked(list(maps.values_list("name", flat=True)), "")
    return maps.filter(name=site) if site in apart else maps.exclude(name__in=apart)


@contextmanager
def _catalog(budget: Budget) -> Iterator[None]:
    database = connection()
    nested, is_the_projects = database.in_atomic_block, in_transaction()
    if is_the_projects and not budget.waits:
        raise NotReadyError("Waiting changes are applied after this request.")
    with transaction.atomic(using=database.alias):
        if database.vendor == "postgresql" and budget.is_request and not nested:
            with database.cursor() as cursor:
                wait = max(budget.left, 1) if budget.waits else 0.05
                cursor.execute(f"SET LOCAL lock_timeout = {int(wait * 1000)}")
        if is_per_site() and not is_the_projects:
            _share_catalog(budget)
        else:
            _take_named(CATALOG, budget)
        began = time.monotonic()
        yield
    held = time.monotonic() - began
    if has_single_writer() and not nested and held > _SQLITE_POLL / 2:
        time.sleep(min(held / 2, _SQLITE_POLL))  # Let a waiting save in before the next batch.


def _share_catalog(budget: Budget) -> None:
    with connection().cursor() as cursor:
        cursor.execute(_SHARE if budget.waits else f"{_SHARE} NOWAIT", [CATALOG])
        if not cursor.rowcount:
            _lock_row(CATALOG)


def _take_site(site: str, budget: Budget) -> None:
    own = Lease.objects.filter(name=_site_row(site))
    while not _take(own.filter(holder=""), budget):
        if own.filter(holder=_TIED).exists():
            _take_named(_TIED, budget)
            return
        # A map that is older than its row was made by an earlier release, whose links may lead
        # to any site.
        names = set(SiteMap.objects.values_list("name", flat=True))
        is_tied = site in names and len(names) > 1 and Link.objects.exists()
        row = Lease(name=_site_row(site), holder=_TIED if is_tied else "")
        Lease.objects.bulk_create([row], ignore_conflicts=True)


def _take_named(name: str, budget: Budget) -> None:
    if not _take(Lease.objects.filter(name=name), budget):
        _lock_row(name)


def _take(row: QuerySet[Lease], budget: Budget) -> bool:
    if not budget.waits:
        list(row.select_for_update(nowait=True))
    return bool(row.update(holder=""))


def _site_row(site: str) -> str:
    return row_name(f"site {site}")


def _marked(sites: Collection[str], holder: str) -> set[str]:
    rows = {_site_row(site): site for site in sites}
    found = Lease.objects.filter(name__in=rows, holder=holder)
    return {rows[name] for name in found.values_list("name", flat=True)}


def hold(name: str) -> None:
    """Wait for a lock of this name, and keep it until the current transaction ends."""
    _lock_row(row_name(name))


def row_name(name: str) -> str:
    """Return `Lease.name` for a name of any length."""
    return sha1(name.encode(), usedforsecurity=False).hexdigest()


def _lock_row(name: str) -> None:
    # One upsert: on MySQL, those who wait behind a plain INSERT deadlock with each other.
    names_target = connection().features.supports_update_conflicts_with_target
    Lease.objects.bulk_create(
        [Lease(name=name)],
        update_conflicts=True,
        update_fields=["holder"],
        unique_fields=["name"] if names_target else None,
    )
