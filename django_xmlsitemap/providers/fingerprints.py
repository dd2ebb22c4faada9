"""Tells a change of a page from a change in how its provider looks for changes."""

import inspect
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

from django_xmlsitemap.providers.base import ModelProvider, Provider, overrides


def fingerprint_version(provider: type[Provider]) -> int:
    """Return a checksum of what a provider's change test looks at.

    Say a deploy adds "summary" to `content_fields`. Every content hash now differs, though no page
    has changed. Each entry keeps this checksum beside its hash; where they disagree, the new hash
    is stored and the page's date is left alone.
    """
    parts: list[object] = []
    if issubclass(provider, ModelProvider):
        parts = [*provider.content_fields]
        if overrides(provider, "fingerprint"):
            parts.append(_source_code(provider.fingerprint))
        if not parts and provider.lastmod_field:
            parts = ["date", provider.lastmod_field]
        if not parts and hasattr(getattr(provider, "model", None), "_meta"):
            parts = ["all", *(field.attname for field in provider.model._meta.concrete_fields)]
        if provider.location_pattern and parts[:1] != ["date"]:
            parts.append("columns")  # A column's value may be spelt otherwise than an attribute's.
    return zlib.crc32(repr(parts).encode())


@cache
def _source_code(function: Any) -> str:
    with suppress(OSError, TypeError):
        return inspect.getsource(function)
    return "fingerprint"
