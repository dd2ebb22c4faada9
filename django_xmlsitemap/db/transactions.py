"""Whose transaction is open: nobody's, the project's, or ours.

A row that we wrote in the project's transaction would stay locked until that ends, however long the
project takes, and other processes would queue behind it. So `locks`, `leases` and `update_if_free`
all ask here first.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from django.db import transaction
from django.db.transaction import TransactionManagementError

from django_xmlsitemap import internals

_is_ours = ContextVar("xmlsitemap_is_our_transaction", default=False)
_is_serving = ContextVar("xmlsitemap_is_serving", default=False)


def is_open(database: Any) -> bool:
    """Say whether any transaction is open, even that of a `TestCase`, without connecting."""
    return database.connection is not None and not internals.is_autocommit(database)


def will_end(database: Any) -> bool:
    """Say whether a transaction is open that can commit. That of a `TestCase` never does."""
    if not is_open(database):
        return False
    try:
        transaction.get_rollback(database.alias)  # It raises if autocommit was turned off by hand.
        # A durable block is refused inside any other, except that of a TestCase. It runs no SQL.
        with transaction.atomic(database.alias, savepoint=False, durable=True):
            return False
    except (TransactionManagementError, RuntimeError):
        return True


def is_the_projects(database: Any) -> bool:
    """Say whether a transaction is open whose end is not in our hands."""
    return not _is_ours.get() and will_end(database)


def after_commit(database: Any, function: Callable[[], object]) -> None:
    """Call a function once the transaction commits, or at once if Django will not tell us that."""
    if will_end(database):
        with suppress(TransactionManagementError):
            transaction.on_commit(function, database.alias)
            return
    function()


def ours() -> AbstractContextManager[None]:
    """Say that we have just begun the transaction that is open."""
    return _switched_on(_is_ours)


def serving() -> AbstractContextManager[None]:
    """Say that one of the sitemap's own views is at work.

    They opt out of ATOMIC_REQUESTS. But a test, or a middleware that sets a tenant for each
    request, may still have a transaction open. That holds little but the view, and ends with it.
    """
    return _switched_on(_is_serving)


def is_serving() -> bool:
    """Say whether this is inside `serving()`."""
    return _is_serving.get()


@contextmanager
def _switched_on(variable: ContextVar[bool]) -> Iterator[None]:
    token = variable.set(True)
    try:
        yield
    finally:
        variable.reset(token)
