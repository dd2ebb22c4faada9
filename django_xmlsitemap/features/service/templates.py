"""URL templates with one placeholder, which expands as in RFC 6570."""

import re
from urllib.parse import quote

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.protocol import limits, locations

_TEMPLATE = re.compile(r"([^{}]*)\{(\+?)[^{}]*\}([^{}]*)")
_is_word = re.compile(r"[\w~-][\w.~-]*", re.ASCII).fullmatch
_CONTROL = re.compile("[\x00-\x1f\x7f]")
_PROBE = "xmlsitemap-placeholder"


class Template:
    """`{name}` takes plain text. `{+name}` takes a piece of a URL, with its slashes and escapes."""

    def __init__(self, text: str) -> None:
        if not (match := _TEMPLATE.fullmatch(text.strip())):
            raise InvalidValueError(
                f"{text!r:.200} must have exactly one placeholder, "
                "as https://www.example.com/surnames/{surname} has."
            )
        self._head, self._is_raw, self._tail = match.groups()
        if "#" in self._head:
            raise InvalidValueError(
                "The placeholder is after a #, which is no part of a page's URL."
            )
        if self._is_raw:
            locations.absolute(f"{self._head}/{self._tail}")
            return
        probe = f"{self._head}{_PROBE}{self._tail}"
        try:
            url = locations.absolute(probe)
        except InvalidValueError as error:
            raise InvalidValueError(str(error).replace(_PROBE, "{…}")) from error
        if locations.split(url)[1].count(_PROBE) != 1:
            raise InvalidValueError("The placeholder must be in the path or the query.")
        # Both ends now have their final spelling, so most parts need only be put between them.
        self._head, self._tail = url.split(_PROBE)[-2:]

    def expand(self, part: str) -> str:
        """Return the URL of one page. To trim or normalise `part` would give another URL."""
        if len(part) > limits.MAX_LOCATION:
            raise InvalidValueError(
                f"It has {len(part):,} characters; a URL takes up to {limits.MAX_LOCATION:,}."
            )
        if self._is_raw:
            return locations.absolute(self._head + part + self._tail)
        if not _is_word(part):
            if _CONTROL.search(part):
                raise InvalidValueError(f"{part!r:.200} holds a control character.")
            part = quote(part, safe="")
        url = self._head + part + self._tail
        if part.strip(".") and limits.MIN_LOCATION <= len(url) <= limits.MAX_LOCATION:
            return url
        return locations.absolute(url)
