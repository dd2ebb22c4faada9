"""Has a provider's code read from the primary database, even where a router prefers a replica.

A lagging replica still has the page that an editor has just withdrawn, so reading it would list
that page again. The querysets in `urls()` are out of our reach, so a router of ours goes before the
project's. Outside `reading()` it has no opinion, and `using()` always has its way.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from django.db import router

from django_xmlsitemap import internals

_is_reading = ContextVar("xmlsitemap_is_reading", default=False)


class _Primary:
    def db_for_read(self, model: Any, **hints: Any) -> str | None:
        if _is_reading.get():
            # A model that is only ever read may have no table there, or a router that raises.
            with suppress(Exception):
                alias = router.db_for_write(model, **hints)
                if model._meta.managed and router.allow_migrate_model(alias, model):
                    return alias
        return None


_ROUTER = _Primary()


@contextmanager
def reading() -> Iterator[None]:
    """Send this thread's reads to where its writes would go."""
    internals.ask_router_first(_ROUTER)
    token = _is_reading.set(True)
    try:
        yield
    finally:
        _is_reading.reset(token)
