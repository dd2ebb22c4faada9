"""What we need to know about the project's transactions, and Django has no API for."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import DataError, Error, ProgrammingError

_WAITING = "xmlsitemap_after_transaction"
# libpq's PQTRANS_IDLE and PQTRANS_INTRANS.
_POSTGRES_USABLE = (0, 2)
# An unknown column, a missing privilege, and two kinds of read-only. A deadlock is not among them.
_MYSQL_REFUSALS = (1054, 1142, 1290, 1792)


def will_end(database: Any) -> bool:
    """Say whether `atomic()` has opened a transaction. A `TestCase` keeps its own to the last."""
    blocks = database.atomic_blocks
    return bool(blocks and database.commit_on_exit and not blocks[0]._from_testcase)


def after_transaction(database: Any, function: Callable[..., None], *args: Hashable) -> None:
    """Make a call when the transaction has ended, or at once if there is none. It must not raise.

    `on_commit()` would forget the call on a rollback, and skip it if an earlier callback raised.
    However the outermost `atomic()` ends, it turns autocommit back on, so that is what we wait
    for. Equal calls are made once.
    """
    if not will_end(database):
        function(*args)
        return
    if _WAITING not in vars(database):
        original = database.set_autocommit

        def set_autocommit(autocommit: bool, *rest: Any, **options: Any) -> None:
            try:
                original(autocommit, *rest, **options)
            finally:
                if autocommit:
                    _call_waiting(database)

        database.set_autocommit = set_autocommit
        setattr(database, _WAITING, {})
    if not (calls := getattr(database, _WAITING)):
        # Ahead of the project's later callbacks, which may be slow, or ask for the sitemap.
        database.on_commit(partial(_call_waiting, database))
    calls[function, args] = None


def _call_waiting(database: Any) -> None:
    while calls := getattr(database, _WAITING):
        setattr(database, _WAITING, {})
        for function, args in calls:
            function(*args)


def is_open(database: Any) -> bool:
    """Say whether a transaction is open, by `atomic()` or by hand, without connecting."""
    return database.connection is not None and not database.autocommit


def is_broken(database: Any) -> bool:
    """Say whether the transaction can only be rolled back."""
    if not is_open(database):
        return False
    if database.needs_rollback or database.closed_in_transaction:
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

    def run(verb: str) -> None:
        with database.wrap_database_errors, database.create_cursor() as cursor:
            cursor.execute(f"{verb} xmlsitemap")

    run("SAVEPOINT")
    try:
        yield
    except Exception:
        run("ROLLBACK TO SAVEPOINT")
        run("RELEASE SAVEPOINT")
        raise
    run("RELEASE SAVEPOINT")
