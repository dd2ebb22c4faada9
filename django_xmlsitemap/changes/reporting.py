"""Takes the project's changes, and gathers those of a bulk operation into a few statements."""

from collections.abc import Callable, Iterable
from contextlib import ContextDecorator
from contextvars import ContextVar
from functools import cache
from threading import get_ident
from typing import Any, Self

from asgiref.sync import sync_to_async
from django.db import connections
from django.utils.asyncio import async_unsafe

from django_xmlsitemap.changes import recorder
from django_xmlsitemap.changes.outbox import Change
from django_xmlsitemap.db import transactions

# More changes than this at once become a resync, which bounds the statements and the memory.
_MOST_CHANGES = 20_000

# A set that keeps its order.
Changes = dict[Change, None]
_batch: ContextVar["Batch | None"] = ContextVar("xmlsitemap_batch", default=None)
_deletion: ContextVar["_Deletion | None"] = ContextVar("xmlsitemap_deletion", default=None)


def report(changes: Iterable[Change], using: str) -> None:
    """Have changes recorded that were made on the database `using`."""
    batch = _batch.get()
    # Another thread has its own transactions, which may end after the batch does.
    if batch and batch.thread == get_ident():
        _gather(batch.changes.setdefault(using, {}), changes)
    elif (deletion := _deletion.get()) and deletion.is_reporting and deletion.using == using:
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

    Django sends `pre_delete` for every row, and then `post_delete` for every row, all with the same
    `origin` and in one transaction. So what is reported for them is recorded with the last row. A
    deletion that fails is never finished, and the next one takes its place.
    """

    def __init__(self, origin: object, using: str) -> None:
        self.origin, self.using = origin, using
        # The rows that are yet to go, as a model and a key.
        self.rows: set[tuple[type, Any]] = set()
        self.changes: Changes = {}
        self.has_deleted = self.is_reporting = False


def deleting_row(
    sender: type, instance: Any, using: str, origin: Any = None, **kwargs: Any
) -> None:
    """Receive `pre_delete`."""
    deletion = _deletion.get()
    if not deletion or deletion.origin is not origin or deletion.has_deleted:
        _finish()  # It has failed, or one of its receivers is deleting other rows.
        # Other code may send the signal by hand, and no `post_delete` after it.
        if origin is None or not transactions.is_open(connections[using]):
            return
        _deletion.set(deletion := _Deletion(origin, using))
    deletion.rows.add((sender, instance.pk))


@cache
def gathering(receiver: Callable[..., Any]) -> Callable[..., None]:
    """Return a receiver of `post_delete` whose reports wait for the deletion's last row."""

    def receive(sender: type, instance: Any, **kwargs: Any) -> None:
        deletion = _deletion.get()
        if not deletion or deletion.origin is not kwargs.get("origin"):
            receiver(sender=sender, instance=instance, **kwargs)
            return
        deletion.has_deleted = deletion.is_reporting = True
        try:
            receiver(sender=sender, instance=instance, **kwargs)
        finally:
            deletion.is_reporting = False
        deletion.rows.discard((sender, instance.pk))
        if not deletion.rows:
            _finish()

    return receive


def _finish() -> None:
    if deletion := _deletion.get():
        _deletion.set(None)
        report(deletion.changes, deletion.using)
