"""Time budgets, the catalog's write lock, and leases.

One lock guards all entries, because alternates tie the sites together. It is a row lock that is
held for one short batch, so it dies with its holder, and no editor's save ever asks for it.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from hashlib import sha1
from typing import Any
from uuid import uuid4

from django.db import connections, router, transaction
from django.db.models import Q

from django_xmlsitemap.conf import settings
from django_xmlsitemap.models import Lease
from django_xmlsitemap.models.base import now

_CATALOG = "catalog"
# SQLite's waiting writers poll for the lock, at up to this many seconds apart.
_SQLITE_POLL = 0.1
_SHORTEST_WAIT = 1.0


class Budget:
    """How long some work may take. A request's is REQUEST_BUDGET.

    `hand_on` asks another worker to take up a stretch of a large sync, given its primary key.
    """

    def __init__(
        self,
        seconds: float = math.inf,
        *,
        is_request: bool = False,
        enqueue_range: Callable[[int], object] | None = None,
    ) -> None:
        self.seconds = seconds
        self.is_request = is_request
        self.enqueue_range = enqueue_range
        self.deadline = time.monotonic() + seconds

    @classmethod
    def for_request(cls) -> "Budget":
        """Return the budget of a request that begins now."""
        return cls(settings.REQUEST_BUDGET.total_seconds(), is_request=True)

    @property
    def left(self) -> float:
        """The seconds that remain."""
        return self.deadline - time.monotonic()

    @property
    def spent(self) -> bool:
        """Whether the time is up."""
        return time.monotonic() >= self.deadline


def connection() -> Any:
    """Return the connection to the database that holds the package's tables."""
    return connections[router.db_for_write(Lease)]


def has_single_writer() -> bool:
    """Say whether the database has a single writer, so that saves wait for a batch."""
    return bool(connection().vendor == "sqlite")


@contextmanager
def locked(budget: Budget) -> Iterator[None]:
    """Hold the catalog's lock, in a transaction."""
    database = connection()
    nested = database.in_atomic_block
    with transaction.atomic(using=database.alias):
        if database.vendor == "postgresql" and budget.is_request and not nested:
            with database.cursor() as cursor:
                wait = int(max(budget.left, _SHORTEST_WAIT) * 1000)
                cursor.execute(f"SET LOCAL lock_timeout = {wait}")
        if not Lease.objects.filter(name=_CATALOG).update(holder=""):
            _lock_row(_CATALOG)
        began = time.monotonic()
        yield
    held = time.monotonic() - began
    if has_single_writer() and not nested and held > _SQLITE_POLL / 2:
        time.sleep(min(held / 2, _SQLITE_POLL))  # The editors' turn.


def hold(name: str) -> None:
    """Wait for a lock of this name, and keep it until the current transaction ends."""
    _lock_row(sha1(name.encode(), usedforsecurity=False).hexdigest())


def _lock_row(name: str) -> None:
    # One upsert: on MySQL, those who wait behind a plain INSERT deadlock with each other.
    names_target = connection().features.supports_update_conflicts_with_target
    Lease.objects.bulk_create(
        [Lease(name=name)],
        update_conflicts=True,
        update_fields=["holder"],
        unique_fields=["name"] if names_target else None,
    )


def savepoint(alias: str) -> AbstractContextManager[Any]:
    """Keep a failed query from spoiling the transaction, if there is one."""
    return transaction.atomic(using=alias) if connections[alias].in_atomic_block else nullcontext()


class LeaseLock:
    """A lease that this process holds or failed to get. It is true when held."""

    def __init__(self, name: str, seconds: float) -> None:
        self._name = sha1(name.encode(), usedforsecurity=False).hexdigest()
        self._holder = uuid4().hex
        self._length = timedelta(seconds=seconds)
        self._held = self._take()

    def _take(self) -> bool:
        row = Lease.objects.filter(name=self._name)
        free = row.filter(Q(until=None) | Q(until__lte=now()))
        values = {"holder": self._holder, "until": now() + self._length}
        if free.update(**values):
            return True
        if not row.exists():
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
