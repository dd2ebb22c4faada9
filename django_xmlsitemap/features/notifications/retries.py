"""How long a sender holds its lease, and how long it waits after a failure."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from django_xmlsitemap.db.leases import LeaseLock
from django_xmlsitemap.models.base import now
from django_xmlsitemap.outbound import http

_LONGEST_WAIT = timedelta(hours=6)
# Renewed at every request, so it is how long a killed worker holds up its round.
_LEASE = timedelta(minutes=5)


def lease_for(name: str, options: Mapping[str, Any]) -> LeaseLock:
    """Try to take the lease for sending. The result is false if another worker holds it.

    Only the lease's holder sends, so two workers never send the same round. It outlasts any one
    request, and is renewed after each. If the worker is killed, the lease expires and another goes
    on.
    """
    return LeaseLock(name, (_LEASE + 4 * options.get("TIMEOUT", http.TIMEOUT)).total_seconds())


def next_retry_at(first: timedelta, failures: int, retry_after: timedelta | None) -> datetime:
    """Return when to try again after a failure, by exponential backoff.

    `failures` counts those before this one. With a `first` of 10 minutes, the waits are 10, 20, 40
    minutes and so on, up to 6 hours. A server's Retry-After can lengthen a wait, but not shorten
    it.
    """
    wait: timedelta = min(first * 2 ** min(failures, 10), _LONGEST_WAIT)
    return now() + max(wait, retry_after or wait)
