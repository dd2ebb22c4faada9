"""Which features the project's `MIDDLEWARE` turns on. Importing this loads no models."""

from contextlib import suppress
from functools import lru_cache

from django.conf import settings
from django.utils.module_loading import import_string


def has_middleware(mark: str) -> bool:
    """Say whether any middleware has this attribute, as ours and their subclasses do."""
    return _any_has(tuple(settings.MIDDLEWARE or ()), mark)


@lru_cache
def _any_has(paths: tuple[str, ...], mark: str) -> bool:
    for path in paths:
        # A worker loads no middleware, and may lack what one of them needs.
        with suppress(Exception):
            if getattr(import_string(path), mark, False):
                return True
    return False
