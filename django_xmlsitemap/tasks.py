"""Celery tasks. What is due is in the database, so any of them may be lost, repeated or overlap."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from django_xmlsitemap import operations
from django_xmlsitemap.catalog.jobs import forced_sync
from django_xmlsitemap.catalog.jobs.scheduler import JobKind
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.audit import queue, runner
from django_xmlsitemap.features.audit.options import Options
from django_xmlsitemap.features.search_console.job import read_back

__all__ = [
    "apply_changes",
    "audit",
    "check_keys",
    "export",
    "notify",
    "read_search_console",
    "recompute_hints",
    "run",
    "run_queued_audits",
    "sync",
    "tidy",
]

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
def export() -> None:
    """Write the files that have changed to EXPORT_STORAGE."""
    operations.export()


@_task
def notify() -> None:
    """Send the notifications that are due."""
    operations.notify(Budget(_SECONDS))


@_task
def tidy() -> None:
    """Merge sparse files, prune old rows, and renew the crawlers' address lists."""
    operations.tidy(Budget(_SECONDS))


@_task
def audit(**options: Any) -> None:
    """Audit the sites, for the report in the admin. The keywords are `xmlsitemap_audit`'s."""
    list(runner.audit(Options(**options)))


@_task
def run_queued_audits() -> None:
    """Do the audits and checks that were asked for in the admin."""
    queue.run_queued()


@_task
def read_search_console() -> None:
    """Ask Google about the sitemap and its pages, if a notifier has READ_BACK."""
    read_back(Budget(_SECONDS))


@_task
def run() -> None:
    """Do all that is due, like `xmlsitemap_run`."""
    operations.run()
