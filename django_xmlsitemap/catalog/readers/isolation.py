"""Hides from a provider what middleware has left in the request's thread.

Say a default manager filters by a thread-local tenant, which middleware sets. A request to one site
that reads another site's rows would find none, and withdraw them. Python has no way to list or
clear thread-locals, so a request has the reading done in a new thread, where all of them are unset,
as in a worker. So are context variables.

Nothing runs in parallel: the request waits. It lends the thread its database connections, so no
more are opened, and the reading sees the request's transaction.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from contextvars import Context
from typing import TypeVar

from django.core.cache import caches
from django.db import connections

from django_xmlsitemap import internals

T = TypeVar("T")


class CleanThread:
    """Runs one reader's calls. The thread ends when this object is dropped."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "xmlsitemap-reader")
        self._context = Context()  # A thread may otherwise start with a copy of its parent's.
        self._is_inside = False

    def call(self, function: Callable[[], T]) -> T:
        """Return what `function` returns in the thread, or raise what it raises."""
        if self._is_inside:
            return function()
        databases = {alias: connections[alias] for alias in connections}
        stores = internals.open_caches()

        def run() -> T:
            for alias, database in databases.items():
                connections[alias] = database
            for alias, store in stores.items():
                caches[alias] = store
            self._is_inside = True
            try:
                return function()
            finally:
                self._is_inside = False

        with ExitStack() as stack:
            for database in databases.values():
                database.inc_thread_sharing()
                stack.callback(database.dec_thread_sharing)
            future = self._pool.submit(self._context.run, run)
            # If a signal interrupts us, the connections are still in use.
            stack.callback(wait, [future])
            return future.result()
