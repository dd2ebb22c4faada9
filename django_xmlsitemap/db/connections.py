"""The connection to our tables, and what differs between the databases behind it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from django.db import OperationalError, connections, router, transaction
from django.db.models import QuerySet

from django_xmlsitemap.models import Lease

# As PostgreSQL, SQLite, MariaDB and MySQL say that they gave up waiting for a lock.
_LOCK_TIMEOUTS = ("55P03", "SQLITE_BUSY", 1205, 3572)
_MEGABYTE = 1 << 20


def connection() -> Any:
    """Return the connection to the database that holds the package's tables."""
    return connections[router.db_for_write(Lease)]


def has_single_writer() -> bool:
    """Say whether one write blocks all others, so that the project's saves wait for our batch."""
    return bool(connection().vendor == "sqlite")


def in_transaction() -> bool:
    """Say whether a transaction is open. The one around a `TestCase` does not count."""
    return not all(block._from_testcase for block in connection().atomic_blocks)


def savepoint(alias: str) -> AbstractContextManager[Any]:
    """Keep a failed query from spoiling the transaction, if there is one."""
    return transaction.atomic(using=alias) if connections[alias].in_atomic_block else nullcontext()


def timed_out(error: OperationalError) -> bool:
    """Say whether the database gave up waiting for a lock. Each driver has the code elsewhere."""
    codes = [getattr(error.__cause__, n, None) for n in ("sqlstate", "pgcode", "sqlite_errorname")]
    return any(code in _LOCK_TIMEOUTS for code in [*codes, *error.args[:1]])


@contextmanager
def short_busy_timeout() -> Iterator[None]:
    """On SQLite, which has no NOWAIT, have statements fail soon when another process writes."""
    if not has_single_writer():
        yield
        return
    with connection().cursor() as cursor:
        (before,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 50")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {before:d}")


def update_if_free(row: QuerySet[Any], **values: Any) -> bool:
    """Store what can be worked out again, unless a batch is writing to that row just now.

    Nor is a body stored that is too large for the database to take.
    """
    if not _fits_packet(row.db, sum(len(v) for v in values.values() if isinstance(v, bytes))):
        return False
    features = connections[row.db].features
    if not features.has_select_for_update_skip_locked:
        return bool(row.update(**values))
    free = row.select_for_update(skip_locked=True, no_key=features.has_select_for_no_key_update)
    with transaction.atomic(using=row.db, savepoint=False):
        # By key alone: MySQL's UPDATE may wait for the rows that a condition's subquery reads.
        held = row.model._base_manager.using(row.db).filter(
            pk__in=[*free.values_list("pk", flat=True)]
        )
        return bool(held.update(**values))


def _fits_packet(alias: str, size: int) -> bool:
    """MariaDB and MySQL drop a connection that sends them more than `max_allowed_packet`."""
    if size < _MEGABYTE or connections[alias].vendor != "mysql":
        return True
    with connections[alias].cursor() as cursor:
        cursor.execute("SELECT @@max_allowed_packet")
        (limit,) = cursor.fetchone()
    # A driver may spell each byte with two.
    return bool(2 * size + _MEGABYTE <= limit)
