"""Turns a document's templates and pages into URLs with checked values."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from http import HTTPStatus

from msgspec import Struct

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.features.service import schemas
from django_xmlsitemap.features.service.errors import RefusalError
from django_xmlsitemap.features.service.templates import Template
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import fields, locations

# A caller's today may be our tomorrow.
_CLOCK_TOLERANCE = timedelta(days=1)


class ParsedUrl(Struct, gc=False):
    """A URL, where the document gives it, and its values. Those left out are empty."""

    url: str
    parent: str
    position: int
    lastmod: str = ""
    changefreq: str = ""
    priority: float | None = None

    @property
    def place(self) -> str:
        """Such as `url_sets[1].pages[7]`."""
        return f"{self.parent}[{self.position}]"

    @property
    def values(self) -> tuple[str, str, float | None]:
        """What the page says about its URL."""
        return self.lastmod, self.changefreq, self.priority


def require_count(items: Sequence[str | schemas.UrlSet], most: int, advice: str) -> None:
    """Refuse too many pages before any is looked at."""
    count = sum(1 if isinstance(item, str) else len(item.pages or ()) for item in items)
    # A template with no pages costs time too.
    if (count := max(count, len(items))) > most:
        raise RefusalError(
            f"There are {count:,} pages, and the limit is {most:,}. {advice}",
            status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )


def expand(items: Iterable[str | schemas.UrlSet], parent: str = "url_sets") -> Iterator[ParsedUrl]:
    """Yield each URL once. One that comes twice must have the same values."""
    seen: dict[str, ParsedUrl] = {}
    for position, item in enumerate(items):
        if isinstance(item, str):
            found: Iterable[ParsedUrl] = [_url(item, parent, position)]
        else:
            found = _pages(item, f"{parent}[{position}]")
        for parsed in found:
            first = seen.setdefault(parsed.url, parsed)
            if first is parsed:
                yield parsed
            elif first.values != parsed.values:
                raise RefusalError(
                    f"{parsed.url} is also at {first.place}, with other values.", parsed.place
                )


def _url(text: str, parent: str, position: int) -> ParsedUrl:
    try:
        return ParsedUrl(locations.absolute(text), parent, position)
    except InvalidValueError as error:
        raise RefusalError(str(error), f"{parent}[{position}]") from error


def _pages(url_set: schemas.UrlSet, place: str) -> Iterator[ParsedUrl]:
    try:
        template = Template(url_set.template)
    except InvalidValueError as error:
        raise RefusalError(str(error), f"{place}.template") from error
    parent, latest = f"{place}.pages", now() + _CLOCK_TOLERANCE
    for position, page in enumerate(url_set.pages or ()):
        try:
            field = "url_part"
            url = template.expand(str(page.url_part))
            field = "lastmod"
            lastmod = _lastmod(page.lastmod, latest)
            field = "changefreq"
            changefreq = _changefreq(page.changefreq)
            field = "priority"
            priority = _priority(page.priority)
        except InvalidValueError as error:
            raise RefusalError(str(error), f"{parent}[{position}].{field}") from error
        yield ParsedUrl(url, parent, position, lastmod, changefreq, priority)


def _lastmod(text: str | None, latest: datetime) -> str:
    if not text or text.isspace():
        return ""
    value = fields.parse_date(text)
    if value.year >= latest.year and fields.instant(value) > latest:
        raise InvalidValueError(f"The date {text!r:.100} is in the future.")
    return fields.format_date(value)


@lru_cache(maxsize=16)
def _changefreq(text: str | None) -> str:
    return fields.parse_changefreq(text) if text and text.strip() else ""


@lru_cache(maxsize=16)
def _priority(value: float | str | None) -> float | None:
    return None if value is None or not str(value).strip() else fields.parse_priority(value)
