"""Reads URLs and paths as people paste or type them."""

import re
from contextlib import suppress

from django.utils.translation import gettext as _

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.sites import get_sites

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)
_HOST = re.compile(r"[^/?#*]+(\.[^\W\d_]{2,}|:\d+)([/?#]|$)")


def completed(text: str) -> str:
    """Add the scheme that an address lacks, or the slash that a path lacks."""
    if _SCHEME.match(text) or (text.startswith(("/", "*")) and not text.startswith("//")):
        return text
    bare = text.removeprefix("//")
    for scheme in ("https", "http"):
        with suppress(InvalidValueError):
            if get_sites().containing(locations.resolve(f"{scheme}://{bare}", "")):
                return f"{scheme}://{bare}"
    if bare != text or _HOST.match(text):
        raise InvalidValueError(
            _("%s is outside the site. If it is a path, start it with one slash.") % text[:200]
        )
    return f"/{text}"


def site_choices(current: str) -> list[tuple[str, str]]:
    """Return the configured sites, and a stored name that is no longer among them."""
    choices = {site.name: site.url for site in get_sites()}
    if current:
        choices.setdefault(current, _("%s (no longer exists)") % current)
    return list(choices.items())
