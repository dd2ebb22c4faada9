"""XML for Google's image, video and news extensions, checked against its rules and schemas."""

import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta

from django.core.files import File
from django.utils.functional import Promise

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.protocol import fields, iso, languages, locations, xml
from django_xmlsitemap.protocol.values import Image, News, Video

_MAX_TITLE, _MAX_DESCRIPTION, _MAX_UPLOADER, _MAX_TAGS = 100, 2_048, 255, 32
_MAX_DURATION, _MAX_RATING = 28_800, 5
_PLATFORMS = ("web", "mobile", "tv")
_FLAGS = {"true": "yes", "yes": "yes", "1": "yes", "false": "no", "no": "no", "0": "no"}
_EXPIRING = re.compile(
    r"""
    \?(?:.*[&=~_-])?exp(?:ires)?=\d{10}       # A Unix time, as most CDNs and older signatures have
    | [?&]x-(?:amz|goog|oss)-expires=         # S3, Google Cloud Storage and Alibaba Cloud
    | [?&]key-pair-id=                        # CloudFront
    | [?&]se=\d{4}-                           # Azure
    | \.dropboxusercontent\.com/(?:cd|apitl)/ # Dropbox's temporary links
    """,
    re.IGNORECASE | re.VERBOSE,
)


def image(value: object, page: str, base: str) -> str:
    """Return the element for an image, given as an `Image` or a location."""
    url = _lasting(value.loc if isinstance(value, Image) else value, base)
    return f"<image:image><image:loc>{xml.escape_url(url)}</image:loc></image:image>"


def video(value: object, page: str, base: str) -> str:
    """Return the element for a video on `page`. Text that is too long is shortened."""
    if not isinstance(value, Video):
        raise InvalidValueError(f"{value!r:.100} is not a Video.")
    content, player = (
        _lasting(loc, base) if loc else None for loc in (value.content_loc, value.player_loc)
    )
    if not content and not player:
        raise InvalidValueError("It needs content_loc or player_loc.")
    if page in (content, player):
        raise InvalidValueError("Its content_loc and player_loc must differ from the page's URL.")
    if not value.thumbnail_loc:
        raise InvalidValueError("It needs a thumbnail_loc.")
    if value.allowed_countries and value.denied_countries:
        raise InvalidValueError("It has both allowed_countries and denied_countries.")
    duration = value.duration
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    countries = _words("country", value.allowed_countries or value.denied_countries, iso.COUNTRIES)
    relationship = "allow" if value.allowed_countries else "deny"
    if hasattr(value.tags, "get_queryset"):
        raise InvalidValueError("Its tags are a manager. Add .all().")
    tags = [tag for tag in map(_text, several(value.tags)) if tag][:_MAX_TAGS]
    # The schema fixes this order.
    children: list[tuple[str, str | None]] = [
        ("thumbnail_loc", _lasting(value.thumbnail_loc, base)),
        ("title", _shorten(_required("title", value.title), _MAX_TITLE)),
        ("description", _shorten(_required("description", value.description), _MAX_DESCRIPTION)),
        ("content_loc", content),
        ("player_loc", player),
        ("duration", _number("duration", seconds, 1, _MAX_DURATION, "{:.0f}")),
        ("expiration_date", _date(value.expiration_date)),
        ("rating", _number("rating", value.rating, 0, _MAX_RATING, "{:.1f}")),
        ("view_count", _number("view_count", value.view_count, 0, 2**53, "{:.0f}")),
        ("publication_date", _date(value.publication_date)),
        *(("tag", tag) for tag in tags),
        ("family_friendly", _flag(value.family_friendly)),
        (f'restriction relationship="{relationship}"', countries.upper()),
        ("requires_subscription", _flag(value.requires_subscription)),
        ("uploader", _shorten(_text(value.uploader), _MAX_UPLOADER)),
        ('platform relationship="allow"', _words("platform", value.platforms, _PLATFORMS)),
        ("live", _flag(value.live)),
    ]
    inner = "".join(
        f"<video:{tag}>{xml.escape(text)}</video:{tag.split()[0]}>"
        for tag, text in children
        if text
    )
    return f"<video:video>{inner}</video:video>"


def news(value: object, language: str) -> tuple[str, datetime]:
    """Return the element for an article, and when it was published."""
    if not isinstance(value, News):
        raise InvalidValueError(f"{value!r:.100} is not a News.")
    if not value.publication_date:
        raise InvalidValueError("It needs a publication_date.")
    published = fields.parse_date(value.publication_date)
    name = xml.escape(_required("publication_name", value.publication_name))
    element = (
        f"<news:news><news:publication><news:name>{name}</news:name>"
        f"<news:language>{languages.news_language(value.language or language)}</news:language>"
        "</news:publication>"
        f"<news:publication_date>{fields.format_date(published)}</news:publication_date>"
        f"<news:title>{xml.escape(_required('title', value.title))}</news:title></news:news>"
    )
    return element, fields.instant(published)


def _lasting(location: object, base: str) -> str:
    """Resolve a location that must still work when a crawler follows it, which may be in weeks."""
    url = locations.resolve(location, base)
    if _EXPIRING.search(url):
        # Without the address, which is a credential and differs at each reading.
        raise InvalidValueError(
            "Its address is signed, and would expire before a crawler used it. Use a public "
            "storage (in django-storages, querystring_auth=False, or expiration_secs=None for "
            "Azure), or give the address of a view that redirects to the file."
        )
    return url


def _text(value: object) -> str:
    return "" if value is None else xml.legal(value).strip()


def _required(name: str, value: object) -> str:
    if not (text := _text(value)):
        raise InvalidValueError(f"It needs a {name}.")
    return text


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def several(values: object) -> list[object]:
    """Take one value for a list of one, and give a set the same order in every process."""
    if isinstance(values, set | frozenset):
        return sorted(values, key=str)
    if isinstance(values, str | bytes | Promise | Mapping | File) or not isinstance(
        values, Iterable
    ):
        return [values] if values else []
    return list(values)


def _number(name: str, value: object, low: int, high: int, form: str) -> str | None:
    if value in (None, ""):
        return None
    with suppress(ValueError):
        if low <= (number := float(str(value))) <= high:
            return form.format(abs(number))
    raise InvalidValueError(f"Its {name} is {value!r:.50}, not a number from {low} to {high:,}.")


def _date(value: date | None) -> str | None:
    return fields.format_date(fields.parse_date(value)) if value else None


def _flag(value: object) -> str | None:
    word = _text(value).lower()
    if word and word not in _FLAGS:
        raise InvalidValueError(f"{value!r:.50} is neither True nor False.")
    return _FLAGS.get(word)


def _words(kind: str, values: object, known: Container[str]) -> str:
    words = " ".join(map(str, several(values))).lower().replace(",", " ").split()
    for word in words:
        if word not in known:
            raise InvalidValueError(f"{word!r:.50} is not a {kind} that Google knows.")
    return " ".join(words)
