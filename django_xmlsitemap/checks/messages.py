"""What the checks share."""

from collections.abc import Iterable
from difflib import get_close_matches

from django.core import checks

from django_xmlsitemap.conf import given, settings
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.sites import Sites, configured_sites


def message(code: str, text: str, hint: str, obj: object = None) -> checks.CheckMessage:
    """Return an error or a warning, as the code's first letter says."""
    kind = checks.Error if code.startswith("E") else checks.Warning
    return kind(text, hint=hint, obj=obj, id=f"xmlsitemap.{code}")


def suggestion(word: object, known: Iterable[str]) -> str:
    """Return a hint that names the nearest known word, or else all of them."""
    spellings = {name.lower(): name for name in known}
    if near := get_close_matches(str(word).lower(), spellings, 1):
        return f"Did you mean {spellings[near[0]]!r}?"
    return f"Use one of: {', '.join(sorted(spellings.values()))}."


def static_sites() -> Sites | None:
    """Return the sites, unless they are wrong or come from a function, which may query."""
    if not isinstance(given(), dict) or not isinstance(settings.SITES, list | tuple):
        return None
    try:
        return configured_sites()
    except ConfigurationError:
        return None
