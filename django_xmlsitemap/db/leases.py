"""Leases: locks for work that is too long for a transaction.

A lease is a row, so none is written in the project's transaction: nobody would see it before the
commit, and the row would be locked until then.
"""

from contextlib import nullcontext
from datetime import timedelta
from hashlib import sha1
from typing import Any
from uuid import uuid4

from django.db.models import Q

from django_xmlsitemap.db import transactions
from django_xmlsitemap.db.connections import (
    connection,
    short_busy_timeout,
    short_write,
    unless_busy,
    update_unlocked,
)
from django_xmlsitemap.models import Lease
from django_xmlsitemap.models.base import now


def row_name(name: str) -> str:
    """Return `Lease.name` for a name of any length."""
    return sha1(name.encode(), usedforsecurity=False).hexdigest()


def is_taken(name: str) -> bool:
    """Say whether some process holds this lease."""
    return Lease.objects.filter(name=row_name(name), until__gt=now()).exists()


def mark(name: str, length: timedelta) -> None:
    """Make `is_taken(name)` true for a while. Nobody holds such a mark, and anyone may renew it."""

    def write() -> None:
        row = Lease(name=row_name(name), until=now() + length)
        with short_write():
            if not Lease.objects.filter(name=row.name).update(until=row.until):
                Lease.objects.bulk_create([row], ignore_conflicts=True)

    if transactions.is_the_projects(connection()):
        transactions.after_commit(connection(), write)
    else:
        write()


class LeaseLock:
    """The right to do one named piece of work for some seconds. Taking it never waits.

        with LeaseLock("export", 60) as lease:
            if lease:  # Otherwise another process is at it.
                ...

    The race that it prevents: two workers both send the same notification, or both read the same
    plain provider and undo each other's batches. No transaction stays open, so the holder may
    use the network or run a provider. A killed holder cannot release its lease, so the lease
    lapses by itself; a holder that is merely slow learns of that from `renew()`, and must stop.

    In the project's transaction it only tells whether anybody else holds the lease.
    """

    def __init__(self, name: str, seconds: float, *, is_request: bool = False) -> None:
        self._is_request = is_request
        self._name = row_name(name)
        self._holder = uuid4().hex
        self._length = timedelta(seconds=seconds)
        self._is_stored = not transactions.is_the_projects(connection())
        self._held = not is_taken(name) and (not self._is_stored or self._take())

    def _take(self) -> bool:
        row = Lease.objects.filter(name=self._name)
        free = row.filter(Q(until=None) | Q(until__lte=now()))
        values = {"holder": self._holder, "until": now() + self._length}
        # On SQLite it has to wait for any other writer, which a request has no time for.
        patience = short_busy_timeout() if self._is_request else nullcontext()
        with unless_busy(), patience, short_write():
            if update_unlocked(free, **values):
                return True
            if not row.exists():  # An INSERT would wait for a row that is locked.
                Lease.objects.bulk_create([Lease(name=self._name)], ignore_conflicts=True)
                return update_unlocked(free, **values)
        return False

    def __bool__(self) -> bool:
        return self._held

    def renew(self) -> bool:
        """Extend the lease. Return False if it lapsed and another process took it."""
        return self._set(until=now() + self._length)

    def __enter__(self) -> "LeaseLock":
        return self

    def __exit__(self, *details: object) -> None:
        patience = short_busy_timeout(1) if self._is_request else nullcontext()
        if self._held:
            with unless_busy(), patience:  # It will lapse instead.
                self._set(until=None)

    def _set(self, **values: Any) -> bool:
        if not self._is_stored:
            return self._held
        with short_write():
            return bool(Lease.objects.filter(name=self._name, holder=self._holder).update(**values))
