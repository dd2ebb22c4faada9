"""Tells a page's own fault from an error that merely struck while the page was being read."""

from collections.abc import Iterator

from django.db import InterfaceError, OperationalError

# What Celery, RQ and Huey raise in whichever line is running when a task's time is up.
_TIME_LIMITS = {"SoftTimeLimitExceeded", "JobTimeoutException", "TaskTimeout"}
# Operational errors that are the query's own, and so would come again.
_LASTING = {
    *("SQLITE_ERROR", "SQLITE_TOOBIG"),  # Such as a missing table.
    *("57014", 1969, 3024),  # Too slow for PostgreSQL, MariaDB or MySQL.
    *(1052, 1054, 1241, 1242, 1267, 1292, 1305, 1690),  # Bad SQL or values, on the last two.
}


def raise_if_interrupted(error: BaseException) -> None:
    """Let a task's time limit reach its worker, even if other code has wrapped it."""
    for cause in _causes(error):
        if any(kind.__name__ in _TIME_LIMITS for kind in type(cause).__mro__):
            raise cause


def raise_if_passing(error: BaseException) -> None:
    """Call this first wherever an exception is about to be blamed on one page.

    A time limit, a deadlock or a lost connection ends the batch instead. Nothing of it is stored,
    so its pending changes and its sync's cursor stay, and the next request or run reads it again.
    """
    raise_if_interrupted(error)
    for cause in _causes(error):
        if isinstance(cause, InterfaceError | OperationalError | MemoryError):
            names = ("sqlstate", "pgcode", "sqlite_errorname")
            codes = [*(getattr(cause.__cause__, name, None) for name in names), *cause.args[:1]]
            if not any(isinstance(code, str | int) and code in _LASTING for code in codes):
                raise error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__
