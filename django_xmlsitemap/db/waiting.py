"""Who may wait for the catalog lock, and for how long.

Commands and workers wait their turn. A request that waits holds one of the project's web workers,
so three crawlers behind a stalled lock could hold all three. A batch is short, so any request may
wait for a moment. After that, one request on all sites together may go on to the end of its budget.
While that one waits, the others do not wait at all. An editor's screen never does.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from django_xmlsitemap.db import sqlite, transactions
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import connection, has_single_writer, unless_busy
from django_xmlsitemap.db.leases import LeaseLock, is_taken
from django_xmlsitemap.exceptions import NotReadyError

# Both in seconds.
MOMENT = 0.25
_POLL = 0.02
_WAITER = "waiter"

Take = Callable[[float | None], ExitStack]


@contextmanager
def for_lock(budget: Budget, take: Take) -> Iterator[None]:
    """Hold what `take(seconds)` returns, or raise NotReadyError if a request cannot get it."""
    if not budget.is_request:
        with take(None):
            yield
        return
    with ExitStack() as stack:
        held = _within(0, take)
        if not held and budget.waits and not _somebody_waits():
            held = _within(MOMENT, take)
            if not held and not budget.spent and stack.enter_context(_right_to_wait(budget)):
                held = _within(budget.left, take)
        if not held:
            raise NotReadyError("Another process is writing to the sitemap.")
        with held:
            yield


def _within(seconds: float, take: Take) -> ExitStack | None:
    """Where the database cannot time a wait, as MySQL cannot, `take` fails at once."""
    deadline = time.monotonic() + seconds
    while True:
        with unless_busy():
            return take(max(deadline - time.monotonic(), 0))
        if time.monotonic() + _POLL >= deadline:
            return None
        time.sleep(_POLL)


def _somebody_waits() -> bool:
    if has_single_writer():
        return sqlite.is_file_locked(connection(), _WAITER)
    return is_taken(_WAITER)


def _right_to_wait(budget: Budget) -> AbstractContextManager[object]:
    if has_single_writer():  # No lease can be written while the lock is taken.
        return sqlite.file_lock(connection(), _WAITER)
    if transactions.is_the_projects(connection()):  # Nobody else would see the lease.
        return nullcontext()
    return LeaseLock(_WAITER, budget.left + 1)
