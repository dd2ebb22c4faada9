"""Writes the project's changes to the outbox, so that no fault of ours fails a save.

The table may be missing, as before `migrate`, or its database may be down. The save then goes
ahead, and the process owes each provider a resync, which it records as soon as it can.

A failed statement ends a transaction on PostgreSQL. So there a process makes its inserts in a
savepoint until one has worked, and throughout `migrate`, which may drop the table.
"""

import logging
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import connections

from django_xmlsitemap.changes import outbox, transactions
from django_xmlsitemap.changes.outbox import Change
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.db.transactions import after_commit, is_open, will_end

logger = logging.getLogger("django_xmlsitemap")


@dataclass
class _Process:
    is_migrating: bool = False
    # The aliases on which the last insert worked.
    proven: set[str] = field(default_factory=set)
    # The providers of the changes that could not be recorded.
    owed: set[str] = field(default_factory=set)


_process = _Process()


def write(changes: Collection[Change], using: str) -> None:
    """Record changes in the transaction that made them, or after it if that is elsewhere."""
    try:
        database = connection()
    except Exception:  # noqa: BLE001 - a router may refuse, as when no tenant is chosen
        _owe(changes)
        return
    if using != database.alias:
        after_commit(connections[using], partial(_insert, database, tuple(changes)))
    else:
        _insert(database, changes, is_beside_them=True)


def _insert(database: Any, changes: Collection[Change], *, is_beside_them: bool = False) -> None:
    if transactions.is_broken(database):
        # Changes beside it are rolled back with it. Those on another database have happened.
        if not is_beside_them:
            _process.owed |= {change.provider for change in changes}
        return
    was_open = is_open(database)
    try:
        ids = _record(database, changes)
    except Exception as error:
        if is_beside_them and was_open and not transactions.survived(database, error):
            raise  # The project's own write is lost too, and it must know.
        _owe(changes)
        if will_end(database):
            # The table may be there by the commit, and a map built that lacks these rows.
            after_commit(database, partial(_settle, *{change.provider for change in changes}))
        return
    if _process.owed:
        after_commit(database, _settle)
    if outbox.is_turn_to_trim(ids):
        after_commit(database, partial(_trim, ids[-1]))


def _record(database: Any, changes: Collection[Change]) -> range:
    is_unsure = database.vendor == "postgresql" and database.alias not in _process.proven
    needs_savepoint = is_unsure and is_open(database)
    try:
        with transactions.unlogged_savepoint(database) if needs_savepoint else nullcontext():
            ids = outbox.record(changes)
    except Exception:
        _process.proven.discard(database.alias)
        raise
    if not _process.is_migrating:
        _process.proven.add(database.alias)
    return ids


def _owe(changes: Collection[Change]) -> None:
    """Remember the providers, and log the error being handled, once for each outage."""
    new = {change.provider for change in changes} - _process.owed
    _process.owed |= new
    if new and not _process.is_migrating:
        logger.error(
            "A change to %s was saved, but could not be recorded for the sitemap. Run migrate if "
            "a table is missing. Otherwise run xmlsitemap_sync once the fault is mended.",
            ", ".join(sorted(new)),
            exc_info=True,  # noqa: LOG014
        )


def _settle(*providers: str) -> None:
    """Record the resyncs that are owed. Another thread may come to owe one meanwhile."""
    owed = {*providers, *_process.owed.copy()}
    if not owed:
        return
    _process.owed -= owed
    try:
        _record(connection(), [Change(provider) for provider in sorted(owed)])
    except Exception:  # noqa: BLE001 - the same outage
        _process.owed |= owed


def _trim(newest: int) -> None:
    try:
        # A transaction that is managed by hand would keep the locks.
        if not is_open(connection()):
            outbox.trim(newest)
    except Exception:
        logger.warning("The sitemap's waiting changes could not be trimmed.", exc_info=True)


def before_migrate(**kwargs: Any) -> None:
    """Stop counting on the table."""
    _process.is_migrating = True
    _process.proven.clear()


def after_migrate(**kwargs: Any) -> None:
    """Record what data migrations changed while the table was missing."""
    _process.is_migrating = False
    if _process.owed:
        _settle()
    if _process.owed:
        logger.warning("Some changes could not be recorded. If a sitemap is stored, sync it.")
