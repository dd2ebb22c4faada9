"""Keeps our writes from failing the project's on SQLite.

SQLite has one writer at a time, and a second one waits for it, unless the second has been reading:
then it fails at once with "database is locked". The admin's transactions read and then write, and
we write whenever a crawler calls, if only to count it. So both sides take care:

- The project's transactions begin as IMMEDIATE, so that they do their waiting before they read.
  That is left out if the project has set `transaction_mode`, and for a GET under ATOMIC_REQUESTS,
  where it would make all pages queue for each other.
- That leaves those readers, and a loop that saves the rows of an `iterator()`. So we begin a write
  only at an instant when nobody is reading, and hold nothing while we wait for one. Looking takes
  the write lock for some microseconds, so a statement that fails at once is tried again.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from django.core.signals import request_finished, request_started
from django.db import OperationalError, router, transaction
from django.db.backends.signals import connection_created

from django_xmlsitemap.internals import execute_unlogged, wrap_statements
from django_xmlsitemap.models import Lease

# Both in seconds. Two readers of the project that both want to write can never both go on, and one
# of them now learns of it this much later.
_RETRY_FOR = 0.25
_POLL = 0.002


class _Thread(threading.local):
    """Like a connection, this belongs to a thread, also under ASGI."""

    is_in_safe_request = False
    # Whether we have set the time for which the present statements wait.
    has_our_timeout = False


_thread = _Thread()


def connect() -> None:
    """Look after each connection that is made to a SQLite file with our tables."""
    connection_created.connect(_connected)
    request_started.connect(_note_request)
    request_finished.connect(_note_request)


def _connected(connection: Any, **kwargs: Any) -> None:
    if connection.vendor == "sqlite":
        with suppress(Exception):  # A router may refuse, as when no tenant is chosen.
            if connection.alias == router.db_for_write(Lease) and _file_of(connection):
                wrap_statements(connection, _wait_for_writer)


def _note_request(environ: Any = None, scope: Any = None, **kwargs: Any) -> None:
    method = (environ or {}).get("REQUEST_METHOD") or (scope or {}).get("method")
    _thread.is_in_safe_request = method in ("GET", "HEAD", "OPTIONS")


def _wait_for_writer(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    if many or _thread.has_our_timeout:  # The parameters of many rows may be an iterator.
        return execute(sql, params, many, context)
    if sql == "BEGIN" and _begins_immediate(context["connection"]):
        # If the lock cannot be had, a transaction that only reads must still work.
        with suppress(OperationalError):
            return execute("BEGIN IMMEDIATE", params, many, context)
    return _retry(partial(execute, sql, params, many, context), _RETRY_FOR)


def _begins_immediate(database: Any) -> bool:
    chosen = database.settings_dict
    is_page = chosen["ATOMIC_REQUESTS"] and _thread.is_in_safe_request
    return not (is_page or "transaction_mode" in chosen["OPTIONS"])


def _retry(statement: Callable[[], Any], seconds: float) -> Any:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return statement()
        except OperationalError as error:
            is_busy = getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_BUSY"
            if not is_busy or time.monotonic() >= deadline:
                raise
        time.sleep(_POLL)


@contextmanager
def busy_timeout(database: Any, seconds: float) -> Iterator[float]:
    """Have statements wait this long for another process. Yield how long they did before."""
    (before,) = execute_unlogged(database, "PRAGMA busy_timeout")
    execute_unlogged(database, f"PRAGMA busy_timeout = {int(seconds * 1000)}")
    was_ours, _thread.has_our_timeout = _thread.has_our_timeout, True
    try:
        yield before / 1000
    finally:
        _thread.has_our_timeout = was_ours
        execute_unlogged(database, f"PRAGMA busy_timeout = {before:d}")


@contextmanager
def between_readers(database: Any) -> Iterator[None]:
    """Begin a transaction when nobody is reading. Readers wait for it, so it must be short."""

    def begin(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        return _retry(partial(execute, "BEGIN EXCLUSIVE", *rest), patience)

    with ExitStack() as stack:
        with busy_timeout(database, 0) as patience, database.execute_wrapper(begin):
            stack.enter_context(transaction.atomic(using=database.alias))
        yield


@contextmanager
def file_lock(database: Any, name: str) -> Iterator[bool]:
    """Yield whether this thread got a lock that works while the database cannot be written.

    It is a transaction on an empty database beside the real one, and so ends with its process.
    """
    with ExitStack() as stack:
        is_held = False
        if path := _lock_path(database, name):
            with suppress(sqlite3.OperationalError):
                lock = stack.enter_context(closing(sqlite3.connect(path, timeout=0)))
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
                is_held = True
                stack.callback(_remove, path)
        yield is_held


def is_file_locked(database: Any, name: str) -> bool:
    """Say whether anybody holds a `file_lock`. A process that was killed leaves only the file."""
    if not ((path := _lock_path(database, name)) and path.exists()):
        return False
    with file_lock(database, name) as is_free:
        return not is_free


def _lock_path(database: Any, name: str) -> Path | None:
    return Path(f"{file}-xmlsitemap-{name}") if (file := _file_of(database)) else None


def _file_of(database: Any) -> str:
    """A database in memory, as for a project's tests, has none."""
    return str(execute_unlogged(database, "PRAGMA database_list")[2])


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open.
        path.unlink()
