"""Tells a change of a page from a change in the code that reads it."""

import inspect
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.urls import URLResolver, get_resolver
from django.utils import translation

from django_xmlsitemap.providers import columns
from django_xmlsitemap.providers.base import ModelProvider, Provider, overrides

_TEST_BITS = 32


def fingerprint_version(provider: type[Provider]) -> int:
    """Return a checksum of what a provider's change test looks at.

    Say a deploy adds "summary" to `content_fields`. Every content hash now differs, though no page
    has changed. Each entry keeps this checksum beside its hash; where they disagree, the hashes
    are not compared. The bits above the lowest 32 stand for `lastmod_field`, if there is one.
    """
    parts: list[object] = []
    if issubclass(provider, ModelProvider):
        parts = [*provider.content_fields]
        if overrides(provider, "fingerprint"):
            parts.append(_source_code(provider.fingerprint))
        if not parts and provider.lastmod_field:
            parts = ["date", provider.lastmod_field]
        if not parts and hasattr(getattr(provider, "model", None), "_meta"):
            parts = ["all", *(field.attname for field in columns.of_content(provider.model))]
        if provider.location_pattern and parts[:1] != ["date"]:
            parts.append("columns")  # A column's value may be spelt otherwise than an attribute's.
    dated_by = getattr(provider, "lastmod_field", None) or ""
    return zlib.crc32(dated_by.encode()) >> 1 << _TEST_BITS | zlib.crc32(repr(parts).encode())


def is_same_test(stored: int, present: int) -> bool:
    """Say whether the content hashes of two `fingerprint_version`s can be compared."""
    return not (stored ^ present) % (1 << _TEST_BITS)


def has_other_date_field(stored: int, present: int) -> bool:
    """Say whether `lastmod_field` has gone from one field to another."""
    before, after = stored >> _TEST_BITS, present >> _TEST_BITS
    return bool(before and after and before != after)


def code_version(provider: Any) -> list[object]:
    """Return a value that changes with the code that usually decides a provider's addresses."""
    urlconf = getattr(settings, "ROOT_URLCONF", None)
    routes = _routes_checksum(get_resolver(urlconf)) if urlconf else 0
    pattern = getattr(provider, "location_pattern", None)
    return [_files_checksum(provider), routes, pattern, settings.TIME_ZONE]


@lru_cache(maxsize=1024)
def _files_checksum(provider: Any) -> int:
    classes = [*provider.__mro__, *getattr(getattr(provider, "model", None), "__mro__", ())]
    checksum = 0
    for each in {each.__module__: each for each in classes}.values():
        with suppress(TypeError, OSError):  # It is built in, or has no source.
            checksum = zlib.crc32(Path(inspect.getfile(each)).read_bytes(), checksum)
    return checksum


@lru_cache(maxsize=1)
def _routes_checksum(resolver: URLResolver) -> int:
    with translation.override(settings.LANGUAGE_CODE):
        return zlib.crc32("\n".join(_named_routes(resolver, "")).encode())


def _named_routes(resolver: URLResolver, prefix: str) -> Iterator[str]:
    for route in resolver.url_patterns:
        if isinstance(route, URLResolver):
            yield from _named_routes(route, f"{prefix}{route.namespace} {route.pattern}")
        elif route.name:
            yield f"{prefix}{route.pattern} {route.name}"


@cache
def _source_code(function: Any) -> str:
    with suppress(OSError, TypeError):
        return inspect.getsource(function)
    return "fingerprint"
