"""Leases: locks for work that is too long for a transaction."""

from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db.models import Q

from django_xmlsitemap.db.locks import row_name
from django_xmlsitemap.models import Lease
from django_xmlsitemap.models.base import now


def is_taken(name: str) -> bool:
    """Say whether some process holds this lease."""
    return Lease.objects.filter(name=row_name(name), until__gt=now()).exists()


def mark(name: str, length: timedelta) -> None:
    """Make `is_taken(name)` true for a while. Nobody holds such a mark, and anyone may renew it."""
    row = Lease(name=row_name(name), until=now() + length)
    if not Lease.objects.filter(name=row.name).update(until=row.until):
        Lease.objects.bulk_create([row], ignore_conflicts=True)


class LeaseLock:
    """The right to do one named piece of work for some seconds. Taking it never waits.

        with LeaseLock("export", 60) as lease:
            if lease:  # Otherwise another process is at it.
                ...

    The race that it prevents: two workers both send the same notification, or both read the same
    plain provider and undo each other's batches. No transaction stays open, so the holder may
    use the network or run a provider. A killed holder cannot release its lease, so the lease
    lapses by itself; a holder that is merely slow learns of that from `renew()`, and must stop.
    """

    def __init__(self, name: str, seconds: float) -> None:
        self._name = row_name(name)
        self._holder = uuid4().hex
        self._length = timedelta(seconds=seconds)
        self._held = not is_taken(name) and self._take()

    def _take(self) -> bool:
        row = Lease.objects.filter(name=self._name)
        free = row.filter(Q(until=None) | Q(until__lte=now()))
        values = {"holder": self._holder, "until": now() + self._length}
        if free.update(**values):
            return True
        Lease.objects.bulk_create([Lease(name=self._name)], ignore_conflicts=True)
        return bool(free.update(**values))

    def __bool__(self) -> bool:
        return self._held

    def renew(self) -> bool:
        """Extend the lease. Return False if it lapsed and another process took it."""
        return self._set(until=now() + self._length)

    def __enter__(self) -> "LeaseLock":
        return self

    def __exit__(self, *details: object) -> None:
        if self._held:
            self._set(until=None)

    def _set(self, **values: Any) -> bool:
        return bool(Lease.objects.filter(name=self._name, holder=self._holder).update(**values))
