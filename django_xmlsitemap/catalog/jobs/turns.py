"""Keeps crawlers from taking up the project's web workers.

With no worker, requests have to do the syncs. That is harmless when a provider is read in a moment.
When it takes a minute, each crawler would hold a web worker for all of REQUEST_BUDGET, and the
project's own pages would queue behind them. So long work needs the *turn*, a lease that one request
at a time can have, on all sites together. The others do not wait for it: they serve what they can
vouch for, or answer 503. While a worker is alive, requests leave long syncs to it altogether.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.db.leases import LeaseLock, is_taken, mark
from django_xmlsitemap.models import Section

# Background work is meant to run each minute.
_WORKER_SILENCE = timedelta(minutes=2)
# Web servers commonly end a request after 30 seconds.
_LONGEST_REQUEST = 25.0


def quick_seconds() -> float:
    """Return how long a request may spend on a sync without having the turn."""
    return float(settings.REQUEST_BUDGET.total_seconds() / 10)


def longest_seconds() -> float:
    """Return how long a request may spend on a sync that cannot be resumed."""
    budget = float(settings.REQUEST_BUDGET.total_seconds())
    return max(budget, min(5 * budget, _LONGEST_REQUEST))


def without_turn(budget: Budget) -> Budget:
    """Return the budget for reading that should be quick. It leaves room for a wrong guess."""
    return budget.at_most(2 * quick_seconds()) if budget.is_request else budget


def is_long(section: Section) -> bool:
    """Say whether a section's last sync, or the job that is under way, was not quick."""
    return max(section.read_seconds, section.job_seconds if section.job else 0) > quick_seconds()


def is_long_to_read(section: Section, rows: int) -> bool:
    """Say whether this many of a ModelProvider's rows would be slow to read."""
    return section.batch_seconds * rows / BATCH > quick_seconds()


def note_worker() -> None:
    """Tell requests that a worker is at work."""
    mark("worker", _WORKER_SILENCE)


def request_lease(name: str, budget: Budget) -> LeaseLock:
    """Try for a lease that lasts a second longer than the request may, should that be killed."""
    return LeaseLock(name, max(budget.left, 0) + 1, is_request=True)


@contextmanager
def turn(budget: Budget, *, unless_worker: bool = True) -> Iterator[bool]:
    """Yield whether this process may do long work. One that is not a request always may."""
    if not budget.is_request:
        yield True
    elif unless_worker and is_taken("worker"):
        yield False
    else:
        with request_lease("request", budget) as lease:
            yield bool(lease)
