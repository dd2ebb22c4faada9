"""The connection to our tables, and what differs between the databases behind it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from django.db import OperationalError, connections, router, transaction
from django.db.models import Model, QuerySet

from django_xmlsitemap.db import sqlite, transactions
from django_xmlsitemap.models import Lease

# As PostgreSQL, SQLite, MariaDB and MySQL say that they gave up waiting for a lock.
_LOCK_TIMEOUTS = ("55P03", "SQLITE_BUSY", 1205, 3572)
_MEGABYTE = 1 << 20
# The seconds for which a write that "does not wait" does wait, where a database has no NOWAIT.
BRIEFLY = 0.1


def connection() -> Any:
    """Return the connection to the database that holds the package's tables."""
    return connections[router.db_for_write(Lease)]


def has_single_writer() -> bool:
    """Say whether one write blocks all others, so that the project's saves wait for our batch."""
    return bool(connection().vendor == "sqlite")


def in_transaction() -> bool:
    """Say whether a transaction is open. The one around a `TestCase` does not count."""
    return transactions.will_end(connection())


def savepoint(alias: str) -> AbstractContextManager[Any]:
    """Keep a failed query from spoiling the transaction, if there is one."""
    is_open = transactions.is_open(connections[alias])
    return transaction.atomic(using=alias) if is_open else nullcontext()


def timed_out(error: OperationalError) -> bool:
    """Say whether the database gave up waiting for a lock. Each driver has the code elsewhere."""
    codes = [getattr(error.__cause__, n, None) for n in ("sqlstate", "pgcode", "sqlite_errorname")]
    return any(code in _LOCK_TIMEOUTS for code in [*codes, *error.args[:1]])


def short_busy_timeout(seconds: float = BRIEFLY) -> AbstractContextManager[Any]:
    """On SQLite, which has no NOWAIT, have statements fail soon when another process writes."""
    return sqlite.busy_timeout(connection(), seconds) if has_single_writer() else nullcontext()


def short_write() -> AbstractContextManager[Any]:
    """Surround a statement or two that write outside the catalog lock. See `db.sqlite`."""
    is_alone = has_single_writer() and not transactions.is_open(connection())
    return sqlite.between_readers(connection()) if is_alone else nullcontext()


@contextmanager
def unless_busy() -> Iterator[None]:
    """Leave a block if the database gives up waiting for a lock."""
    try:
        yield
    except OperationalError as error:
        if not timed_out(error):
            raise


def update_if_free(row: QuerySet[Any], **values: Any) -> bool:
    """Store what can be worked out again, unless a batch is writing to that row just now.

    Nor is it stored in the project's transaction, or if it is too large for the database to take.
    """
    if transactions.is_the_projects(connection()) and not transactions.is_serving():
        return False
    if not _fits_packet(row.db, sum(len(v) for v in values.values() if isinstance(v, bytes))):
        return False
    with unless_busy(), short_busy_timeout(), short_write():
        return update_unlocked(row, **values)
    return False


def update_unlocked(row: QuerySet[Any], **values: Any) -> bool:
    """Update a row, unless another transaction has locked it. SQLite locks no rows."""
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


def upsert(rows: Sequence[Model], *, unique: list[str], update: list[str]) -> None:
    """Insert rows of one model, or update those that exist. MySQL will not be told the key."""
    if rows:
        names_key = connection().features.supports_update_conflicts_with_target
        type(rows[0])._default_manager.bulk_create(
            rows,
            update_conflicts=True,
            update_fields=update,
            unique_fields=unique if names_key else None,
        )


def _fits_packet(alias: str, size: int) -> bool:
    """MariaDB and MySQL drop a connection that sends them more than `max_allowed_packet`."""
    if size < _MEGABYTE or connections[alias].vendor != "mysql":
        return True
    with connections[alias].cursor() as cursor:
        cursor.execute("SELECT @@max_allowed_packet")
        (limit,) = cursor.fetchone()
    # A driver may spell each byte with two.
    return bool(2 * size + _MEGABYTE <= limit)
