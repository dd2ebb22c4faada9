"""Keeps a request from hanging on a process that has stalled while it holds the lock."""

from typing import Any

from django.db import OperationalError, connections, transaction
from django.db.models import QuerySet

_LOCK_NOT_AVAILABLE = "55P03"


def timed_out(error: OperationalError) -> bool:
    """Say whether PostgreSQL gave up waiting for a lock. Its two drivers name the code apart."""
    codes = (getattr(error.__cause__, name, None) for name in ("sqlstate", "pgcode"))
    return _LOCK_NOT_AVAILABLE in codes


def update_if_free(row: QuerySet[Any], **values: Any) -> bool:
    """Store what can be worked out again, unless a batch is writing to that row just now."""
    features = connections[row.db].features
    if not features.has_select_for_update_skip_locked:
        return bool(row.update(**values))
    free = row.select_for_update(skip_locked=True, no_key=features.has_select_for_no_key_update)
    with transaction.atomic(using=row.db, savepoint=False):
        return bool(free.values_list("pk") and row.update(**values))
