"""Celery tasks. What is due is in the database, so any of them may be lost, repeated or overlap.

A project may limit how long its tasks run. Ours stop in good time, and the next one goes on. But
some steps cannot be split, such as reading a plain Provider, and would be cut short at the same
place for ever. So a task that does reach its soft limit is sent once more, with a longer one.
"""

import math
import time
from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from django_xmlsitemap import hooks, operations
from django_xmlsitemap.catalog.jobs import forced_sync
from django_xmlsitemap.catalog.jobs.scheduler import JobKind
from django_xmlsitemap.db.budget import Budget

# The share of its time limit that a task plans to use. The rest is for the step that is under way.
_SHARE = 2 / 3
# For a task that is scheduled. It fits the usual limit of a minute, even if only the worker's
# command line has that.
_SECONDS = 60 * _SHARE
_LONGER = 10


def _task(function: Callable[..., None]) -> Any:
    # Other queues, such as Huey, also import every app's tasks module.
    if find_spec("celery") is None:
        return function
    from celery import shared_task
    from celery.exceptions import SoftTimeLimitExceeded

    @wraps(function)
    def with_second_try(*args: Any, **kwargs: Any) -> None:
        began = time.monotonic()
        try:
            function(*args, **kwargs)
        except SoftTimeLimitExceeded as error:
            limit = math.ceil(time.monotonic() - began) * _LONGER
            limits = {"soft_time_limit": limit, "time_limit": 2 * limit}
            raise task.retry(exc=error, countdown=0, expires=None, **limits) from error

    name = f"django_xmlsitemap.tasks.{function.__name__}"
    task = shared_task(name=name, ignore_result=True, max_retries=1)(with_second_try)
    return task


def _in_time(task: Any, seconds: float = _SECONDS) -> Budget:
    """Return a budget of so many seconds, or of fewer if the task has a time limit."""
    request = getattr(task, "request", None)
    if request is None or request.called_directly or request.is_eager:
        return Budget(seconds)
    hard, soft = request.timelimit or (None, None)
    hard = hard or task.time_limit or math.inf
    soft = soft or task.soft_time_limit or math.inf
    return Budget(min(seconds, min(hard, soft) * _SHARE))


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
    operations.update(JobKind.SCAN, _in_time(check_keys))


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
    operations.update(JobKind.HINTS, _in_time(recompute_hints))


@_task
def tidy() -> None:
    """Merge sparse files, and delete what has grown old."""
    operations.tidy(_in_time(tidy))


@_task
def run() -> None:
    """Do all that is due, like `xmlsitemap_run`."""
    operations.run(_in_time(run, math.inf))


def _task_of_job(name: str, job: hooks.Job) -> Any:
    def function(**options: Any) -> None:
        operations.do_job(name, _in_time(task, _SECONDS if job.minutes else math.inf), **options)

    function.__name__ = function.__qualname__ = name
    task = _task(function)
    return task


# Each job of a feature is a task of the same name, such as `export`, `notify` or `audit`.
globals().update({name: _task_of_job(name, job) for name, (_, job) in hooks.all_jobs().items()})

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...
