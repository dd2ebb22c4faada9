"""Takes the project's changes, and gathers those of a bulk operation into a few statements."""

from collections.abc import Iterable
from contextlib import ContextDecorator
from contextvars import ContextVar
from threading import get_ident
from typing import Any, Self

from asgiref.sync import sync_to_async
from django.db import connections
from django.utils.asyncio import async_unsafe

from django_xmlsitemap.changes import recorder
from django_xmlsitemap.changes.outbox import Change

# More changes than this at once become a resync, which bounds the statements and the memory.
_MOST_CHANGES = 20_000
_DELETION = "xmlsitemap_deletion"

# A set that keeps its order.
Changes = dict[Change, None]
_batch: ContextVar["Batch | None"] = ContextVar("xmlsitemap_batch", default=None)


def report(changes: Iterable[Change], using: str) -> None:
    """Have changes recorded that were made on the database `using`."""
    batch = _batch.get()
    # Another thread has its own transactions, which may end after the batch does.
    if batch and batch.thread == get_ident():
        _gather(batch.changes.setdefault(using, {}), changes)
    elif deletion := _deletion(using):
        _gather(deletion.changes, changes)
    elif found := _gather({}, changes):
        recorder.write(found, using)


def _gather(found: Changes, changes: Iterable[Change]) -> Changes:
    found.update(dict.fromkeys(changes))
    if len(found) > _MOST_CHANGES:
        resyncs = dict.fromkeys(Change(change.provider, site=change.site) for change in found)
        found.clear()
        found.update(resyncs)
    return found


class Batch(ContextDecorator):
    """What `batched()` returns."""

    def __init__(self) -> None:
        self.changes: dict[str, Changes] = {}
        # None once it has ended: a task that was started inside it may live on.
        self.thread: int | None = None

    def _recreate_cm(self) -> Self:
        return type(self)()

    @async_unsafe("In async code, write: async with batched().")
    def __enter__(self) -> None:
        self._begin(get_ident())

    def __exit__(self, *error: object) -> None:
        _batch.set(self.outer)
        self._end()

    async def __aenter__(self) -> None:
        self._begin(await sync_to_async(get_ident)())

    async def __aexit__(self, *error: object) -> None:
        _batch.set(self.outer)
        await sync_to_async(self._end)()

    def _begin(self, thread: int) -> None:
        if self.thread is not None:
            raise RuntimeError("Call batched() again for each block.")
        self.thread, self.outer = thread, _batch.get()
        _batch.set(self)

    def _end(self) -> None:
        self.thread = None
        while self.changes:
            using, changes = self.changes.popitem()
            report(changes, using)


def batched() -> Batch:
    """Record the changes made in a block when it ends, in a few statements, even if it raises."""
    return Batch()


class _Deletion:
    """One call of `delete()`, with its cascades.

    Django opens an atomic block, sends `pre_delete` for every row, and then `post_delete` for
    every row. So we count up and down, and record everything at zero, still inside the block.
    The count is kept on the block, and so is dropped with a deletion that fails.
    """

    def __init__(self) -> None:
        self.rows = 0
        self.changes: Changes = {}


def _deletion(using: str) -> _Deletion | None:
    blocks = connections[using].atomic_blocks
    return getattr(blocks[-1], _DELETION, None) if blocks else None


def deleting_row(using: str, **kwargs: Any) -> None:
    """Receive `pre_delete`."""
    blocks = connections[using].atomic_blocks
    # Other code may send the signal by hand, and no `post_delete` after it.
    if "origin" in kwargs and blocks and not blocks[-1].savepoint:
        deletion = _deletion(using) or _Deletion()
        deletion.rows += 1
        setattr(blocks[-1], _DELETION, deletion)


def deleted_row(using: str, **kwargs: Any) -> None:
    """Note that a row's `post_delete` has been reported."""
    if deletion := _deletion(using):
        deletion.rows -= 1
        if not deletion.rows:
            delattr(connections[using].atomic_blocks[-1], _DELETION)
            report(deletion.changes, using)
