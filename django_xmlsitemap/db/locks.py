"""Locks that last until the end of a transaction. For longer work, see `leases`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha1

from django.db import transaction

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import connection, has_single_writer, in_transaction
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Lease

CATALOG = "catalog"
# SQLite's waiting writers poll for the lock, at up to this many seconds apart.
_SQLITE_POLL = 0.1


@contextmanager
def locked(budget: Budget) -> Iterator[None]:
    """Hold the catalog lock, in a transaction. Whoever writes entries or files must.

    The race that it prevents: two processes each find that the newest file has room for one more
    URL, or that nobody has /about/ yet, and both add theirs. There is one lock for all sites,
    because alternates tie the sites together.

    It is a row lock, so it ends with its transaction even if the process is killed. It is held
    for one batch of at most a few thousand rows, and no provider's code may run under it.

    A budget that does not wait gets an OperationalError at once if the lock is taken. It is also
    refused the lock inside the project's own transaction, which would keep it until its end.
    """
    database = connection()
    nested = database.in_atomic_block
    if not budget.waits and in_transaction():
        raise NotReadyError("Waiting changes are applied after this request.")
    row = Lease.objects.filter(name=CATALOG)
    with transaction.atomic(using=database.alias):
        if database.vendor == "postgresql" and budget.is_request and not nested:
            with database.cursor() as cursor:
                wait = max(budget.left, 1) if budget.waits else 0.05
                cursor.execute(f"SET LOCAL lock_timeout = {int(wait * 1000)}")
        if not budget.waits:
            list(row.select_for_update(nowait=True))
        if not row.update(holder=""):
            _lock_row(CATALOG)
        began = time.monotonic()
        yield
    held = time.monotonic() - began
    if has_single_writer() and not nested and held > _SQLITE_POLL / 2:
        time.sleep(min(held / 2, _SQLITE_POLL))  # Let a waiting save in before the next batch.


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
