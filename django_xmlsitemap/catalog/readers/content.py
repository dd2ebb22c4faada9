"""Hashes a page's content, leaving out what a trip through a form alters by itself.

An editor opens a post and saves it untouched. The browser sends each line's end as CRLF, and the
form strips the text, drops a time's microseconds, and may swap None for "". None of that is news.
"""

import json
import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from django_xmlsitemap.catalog.readers.pages import digest
from django_xmlsitemap.providers.columns import serialise

_COLUMNS = frozenset({str, int, bool, float, type(None), datetime, date, Decimal, UUID})
_PRECISE_TIME = re.compile(r"((?:[\d-]{10} )?\d\d:\d\d:\d\d)\.\d{6}([+-][\d:]{5})?")


def content_digest(content: Any) -> str:
    """Return the hash of what a change test looks at."""
    if type(content) in (list, tuple) and _COLUMNS.issuperset(map(type, content)):
        return digest(serialise([*map(_tidy, content)]))
    # It may hold generators or lazy text, which must be read once, and now.
    return digest(json.dumps(_tidy(json.loads(serialise(content)))))


def _tidy(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        if "\r" in value:
            value = value.replace("\r\n", "\n").replace("\r", "\n")
        elif ":" in value[:14] and (time := _PRECISE_TIME.fullmatch(value)):
            return time[1] + (time[2] or "")
        return value.strip()
    if kind is datetime:
        return value.replace(microsecond=0)
    if kind is list:
        return [*map(_tidy, value)]
    if kind is dict:
        return {key: _tidy(item) for key, item in value.items()}
    return "" if value is None else value
