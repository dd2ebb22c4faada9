"""`location_pattern`: a URL with the names of columns in braces."""

import re
from collections.abc import Sequence
from datetime import datetime
from string import Formatter
from urllib.parse import quote

from django.utils import timezone
from django.utils.http import RFC3986_SUBDELIMS

from django_xmlsitemap.exceptions import InvalidValueError

_NEEDS_ENCODING = re.compile(r"[^\w.~/-]", re.ASCII).search


class Pattern:
    """Fills a pattern with a row's values, encoded as `reverse()` encodes its arguments."""

    def __init__(self, text: str) -> None:
        pieces = list(Formatter().parse(text))
        self.columns = [name for _, name, _, _ in pieces if name is not None]
        self._formats = [spec or "" for _, name, spec, _ in pieces if name is not None]
        self._template = "".join(
            literal.replace("%", "%%") + ("" if name is None else "%s")
            for literal, name, _, _ in pieces
        )

    def fill(self, values: Sequence[object]) -> str:
        """Return the location for the values of `columns`."""
        if None in values:
            raise InvalidValueError(f"The column {self.columns[values.index(None)]} is null.")
        texts = tuple(map(format, _local(values), self._formats))
        if _NEEDS_ENCODING("".join(texts)):
            texts = tuple(quote(text, safe=f"{RFC3986_SUBDELIMS}/~:@") for text in texts)
        return self._template % texts


def _local(values: Sequence[object]) -> list[object]:
    """Put times in the current time zone, as Django's date views and the `date` filter do."""
    zone = None
    local: list[object] = []
    for value in values:
        if isinstance(value, datetime) and value.tzinfo:
            zone = zone or timezone.get_current_timezone()  # Slow to look up.
            local.append(value.astimezone(zone))
        else:
            local.append(value)
    return local
