"""Dates, frequencies, priorities and titles, from what providers and people give."""

import re
from datetime import MAXYEAR, UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import TypeGuard

from django.utils import timezone

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.protocol.limits import CHANGEFREQS

EARLIEST_YEAR = 1990
MAX_TITLE = 200
# Control characters but for white space, what XML or a database refuses, and the overrides of
# direction, which would turn round the text that follows. Joiners stay: many scripts need them.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def parse_date(value: object) -> date:
    """Return a date, or a datetime in UTC. A time without a zone is in TIME_ZONE."""
    if isinstance(value, str):
        value = _from_iso(value.strip())
    if not isinstance(value, date):
        raise InvalidValueError(f"{value!r:.100} is not a date.")
    if not EARLIEST_YEAR <= value.year < MAXYEAR:
        raise InvalidValueError(f"The date {value} is implausible.")
    if not isinstance(value, datetime) or value.tzinfo is UTC:
        return value
    if timezone.is_naive(value):
        value = timezone.make_aware(value, timezone.get_default_timezone())
    return value.astimezone(UTC)


def is_plain_date(value: object) -> TypeGuard[datetime]:
    """Say whether a value is a time that `parse_date` would return as it is."""
    return type(value) is datetime and value.tzinfo is UTC and EARLIEST_YEAR <= value.year < MAXYEAR


def _from_iso(text: str) -> date:
    try:
        if len(text) <= len("2000-01-01"):
            return date.fromisoformat(text)
        return datetime.fromisoformat(text.upper())
    except ValueError:
        raise InvalidValueError(
            f"{text!r:.100} is not an ISO 8601 date, such as 2024-03-09 or 2024-03-09T10:00:00Z."
        ) from None


def instant(value: date) -> datetime:
    """Return the first moment of a value from `parse_date`."""
    return value if isinstance(value, datetime) else datetime.combine(value, time(), UTC)


def format_date(value: date) -> str:
    """Write a value from `parse_date` in one of the two W3C forms that the schemas accept."""
    return value.isoformat("T", "seconds") if isinstance(value, datetime) else value.isoformat()


def parse_changefreq(value: object) -> str:
    """Return one of the protocol's seven frequencies."""
    word = str(value).strip().lower()
    if word not in CHANGEFREQS:
        raise InvalidValueError(
            f"The frequency {value!r:.100} is not one of {', '.join(CHANGEFREQS)}."
        )
    return word


def parse_priority(value: object) -> float:
    """Return a priority between 0 and 1."""
    if isinstance(value, str | int | float | Decimal) and not isinstance(value, bool):
        try:
            if 0 <= (number := float(value)) <= 1:
                return abs(round(number, 4))
        except (ValueError, OverflowError):
            pass
    raise InvalidValueError(f"The priority {value!r:.100} is not a number from 0.0 to 1.0.")


def parse_title(value: object, longest: int = MAX_TITLE) -> str | None:
    """Return a value as one line of plain text, cut to length, or None if nothing is left."""
    if value is None:
        return None
    text = " ".join(_UNSEEN.sub("", str(value)).split())
    return f"{text[: longest - 1].rstrip()}…" if len(text) > longest else text or None


@lru_cache(maxsize=256)
def format_priority(value: float) -> str:
    """Write a priority as a plain decimal with at least one digit after the point."""
    text = f"{value:.4f}".rstrip("0")
    return text + "0" if text.endswith(".") else text
