"""Turns a document's templates and pages into URLs with checked values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from http import HTTPStatus
from typing import NamedTuple

from django_xmlsitemap.api import schemas
from django_xmlsitemap.api.errors import RefusalError
from django_xmlsitemap.api.templates import Template
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import fields, locations

# A caller's today may be our tomorrow.
_LEEWAY = timedelta(days=1)


class Values(NamedTuple):
    """What a page says about its URL. What it leaves out is empty."""

    lastmod: str = ""
    changefreq: str = ""
    priority: float | None = None


class Given(NamedTuple):
    """A URL, its values, and where the document gives it."""

    url: str
    values: Values
    place: str


def require_count(items: Sequence[str | schemas.UrlSet], most: int, advice: str) -> None:
    """Refuse too many pages before any is looked at."""
    count = sum(1 if isinstance(item, str) else len(item.pages or ()) for item in items)
    # A template with no pages costs time too.
    if (count := max(count, len(items))) > most:
        raise RefusalError(
            f"There are {count:,} pages, and the limit is {most:,}. {advice}",
            status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )


def expand(items: Iterable[str | schemas.UrlSet], place: str = "url_sets") -> Iterator[Given]:
    """Yield each URL once. One that comes twice must have the same values."""
    seen: dict[str, Given] = {}
    parse_date = _date_parser()
    for position, item in enumerate(items):
        here = f"{place}[{position}]"
        for given in [_url(item, here)] if isinstance(item, str) else _set(item, here, parse_date):
            first = seen.setdefault(given.url, given)
            if first is given:
                yield given
            elif first.values != given.values:
                raise RefusalError(
                    f"{given.url} is also at {first.place}, with other values.", given.place
                )


def _url(text: str, place: str) -> Given:
    try:
        return Given(locations.absolute(text), Values(), place)
    except InvalidValueError as error:
        raise RefusalError(str(error), place) from error


def _set(url_set: schemas.UrlSet, place: str, parse_date: Callable[[str], str]) -> Iterator[Given]:
    try:
        template = Template(url_set.template)
    except InvalidValueError as error:
        raise RefusalError(str(error), f"{place}.template") from error
    for position, page in enumerate(url_set.pages or ()):
        here = f"{place}.pages[{position}]"
        try:
            field = "url_part"
            url = template.expand(str(page.url_part))
            field = "lastmod"
            lastmod = "" if _is_blank(page.lastmod) else parse_date(page.lastmod or "")
            field = "changefreq"
            frequency = (
                "" if _is_blank(page.changefreq) else fields.parse_changefreq(page.changefreq)
            )
            field = "priority"
            priority = None if _is_blank(page.priority) else fields.parse_priority(page.priority)
        except InvalidValueError as error:
            raise RefusalError(str(error), f"{here}.{field}") from error
        yield Given(url, Values(lastmod, frequency, priority), here)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _date_parser() -> Callable[[str], str]:
    latest = now() + _LEEWAY

    def parse(text: str) -> str:
        value = fields.parse_date(text)
        if fields.instant(value) > latest:
            raise InvalidValueError(f"The date {text!r:.100} is in the future.")
        return fields.format_date(value)

    return parse
