"""What we need of Django that it does not document.

No other module reaches into Django's objects. `tests/test_internals.py` holds the package to that,
and tries each of these, so that a release of Django that changes one fails there by name.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from django.db import connections

# Connections


def is_autocommit(database: Any) -> bool:
    """Do what `get_autocommit()` does, which would count as a use of the database."""
    return bool(database.autocommit)


def wrap_statements(database: Any, wrapper: Callable[..., Any]) -> None:
    """Do what `database.execute_wrapper()` does, for as long as the connection object lives."""
    if wrapper not in database.execute_wrappers:
        # First, because `execute_wrapper()` removes the last one when its block ends.
        database.execute_wrappers.insert(0, wrapper)


def execute_unlogged(database: Any, sql: str) -> Any:
    """Run a statement that `assertNumQueries` does not count. Return its first row, if any."""
    database.ensure_connection()
    with database.wrap_database_errors:
        cursor = database.connection.cursor()
        try:
            cursor.execute(sql)
            return cursor.fetchone() if cursor.description else None
        finally:
            cursor.close()


@contextmanager
def queries_blocked() -> Iterator[None]:
    """Have any query in this thread raise LookupError.

    An `execute_wrapper()` would run only after connecting, which can take long.
    """

    def refuse() -> NoReturn:
        raise LookupError("The database is not used at start-up, or by the system checks.")

    with ExitStack() as stack:
        for database in connections.all():
            if "ensure_connection" not in vars(database):
                vars(database)["ensure_connection"] = refuse
                stack.callback(delattr, database, "ensure_connection")
        yield
