"""Whether the project's transaction is still of use, before and after a statement of ours."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DataError, Error, ProgrammingError, transaction

from django_xmlsitemap.db.transactions import is_open
from django_xmlsitemap.internals import execute_unlogged

# libpq's PQTRANS_IDLE and PQTRANS_INTRANS.
_POSTGRES_USABLE = (0, 2)
# An unknown column, a missing privilege, and two kinds of read-only. A deadlock is not among them.
_MYSQL_REFUSALS = (1054, 1142, 1290, 1792)


def is_broken(database: Any) -> bool:
    """Say whether the transaction can only be rolled back."""
    if not is_open(database):
        return False
    with suppress(transaction.TransactionManagementError):  # One managed by hand has no such flag.
        if transaction.get_rollback(database.alias):
            return True
    if database.vendor != "postgresql":
        return False
    raw = database.connection
    return bool(raw.closed or raw.info.transaction_status not in _POSTGRES_USABLE)


def survived(database: Any, error: Exception) -> bool:
    """Say whether a transaction still has its writes after a statement in it has failed."""
    if database.vendor == "postgresql":
        return not is_broken(database)
    if database.vendor == "sqlite":
        return bool(database.connection.in_transaction)
    if isinstance(error, ProgrammingError | DataError) or not isinstance(error, Error):
        return True
    return any(code in _MYSQL_REFUSALS for code in error.args[:1])


@contextmanager
def unlogged_savepoint(database: Any) -> Iterator[None]:
    """Make a savepoint that `assertNumQueries` does not count in whichever test runs first."""
    execute_unlogged(database, "SAVEPOINT xmlsitemap")
    try:
        yield
    except Exception:
        execute_unlogged(database, "ROLLBACK TO SAVEPOINT xmlsitemap")
        execute_unlogged(database, "RELEASE SAVEPOINT xmlsitemap")
        raise
    execute_unlogged(database, "RELEASE SAVEPOINT xmlsitemap")
