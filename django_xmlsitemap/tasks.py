"""Celery tasks. What is due is in the database, so any of them may be lost, repeated or overlap."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from django_xmlsitemap import hooks, operations
from django_xmlsitemap.catalog.jobs import forced_sync
from django_xmlsitemap.catalog.jobs.scheduler import JobKind
from django_xmlsitemap.db.budget import Budget

# For work that the next run can resume. Reading a plain Provider cannot be resumed, so the tasks
# that do it have no limit: a slow provider would never finish.
_SECONDS = 50


def _task(function: Callable[..., None]) -> Any:
    # Other queues, such as Huey, also import every app's tasks module.
    if find_spec("celery") is None:
        return function
    from celery import shared_task

    name = f"django_xmlsitemap.tasks.{function.__name__}"
    return shared_task(name=name, ignore_result=True)(function)


def _shared_by(task: Any) -> Budget:
    """Return a budget that lets other workers help, if a worker is running the task."""
    request = getattr(task, "request", None)
    alone = request is None or request.called_directly or request.is_eager
    return Budget(enqueue_range=None if alone else sync_range.delay)


@_task
def apply_changes() -> None:
    """Apply the changes that saves, deletions and rules have recorded."""
    operations.update(JobKind.CHANGES, _shared_by(apply_changes))


@_task
def check_keys() -> None:
    """Find the pages that appeared or vanished without a signal."""
    operations.update(JobKind.KEYS, Budget(_SECONDS))


@_task
def sync(*providers: str) -> None:
    """Read the providers whose sync is due. Given names, read those now, due or not."""
    if providers:
        list(forced_sync.sync(providers, _shared_by(sync)))
    else:
        operations.update(JobKind.SYNC, _shared_by(sync))


@_task
def sync_range(stretch: int) -> None:
    """Read one range of a large sync's keys. Only the other tasks send this."""
    forced_sync.continue_sync(stretch, _shared_by(sync_range))


@_task
def recompute_hints() -> None:
    """Update the frequencies and priorities that time has changed."""
    operations.update(JobKind.HINTS, Budget(_SECONDS))


@_task
def tidy() -> None:
    """Merge sparse files, and delete what has grown old."""
    operations.tidy(Budget(_SECONDS))


@_task
def run() -> None:
    """Do all that is due, like `xmlsitemap_run`."""
    operations.run()


def _task_of_job(name: str) -> Any:
    def task(**options: Any) -> None:
        operations.do_job(name, Budget(_SECONDS), **options)

    task.__name__ = task.__qualname__ = name
    return _task(task)


# Each job of a feature is a task of the same name, such as `export`, `notify` or `audit`.
globals().update({name: _task_of_job(name) for name in hooks.all_jobs()})

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
