"""The service's JSON. These types check what comes in, and describe it in OpenAPI."""

import re
from codecs import BOM_UTF8
from http import HTTPStatus
from itertools import islice
from typing import IO, Annotated, TypeVar

import msgspec
from django.http import HttpRequest
from msgspec import Meta, Struct

from django_xmlsitemap.features.service.errors import RefusalError
from django_xmlsitemap.protocol.limits import CHANGEFREQS

T = TypeVar("T")
MAX_BYTES = 32 * 2**20
MAX_PAGES = 100_000
# A page has at most 8 strings and 4 commas, and a set of its own adds 3 and 2.
_MAX_TOKENS = 20 * MAX_PAGES
_TOKEN = re.compile(rb'"[^"]*"|,')
_IN_PARTS = "Send the pages to a stored set, in several PATCH requests to sets/<name>."
_AT = re.compile(r"(.*?)(?: - at `\$\.?([\w.\[\]]*)`)?", re.DOTALL)
_FIELD = re.compile(r"Object (contains unknown|missing required) field `(.*)`", re.DOTALL)
_BYTE = re.compile(r"\(byte (\d+)\)$")
_QUOTED = 40


# A misspelt field would otherwise lose its value in silence.
class Page(Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """One URL. A value that is null or empty counts as left out."""

    url_part: Annotated[str | int, Meta(description="Takes the place of the placeholder.")]
    lastmod: Annotated[str | None, Meta(description="An ISO 8601 date, or date and time.")] = None
    changefreq: Annotated[
        str | None, Meta(description=f"One of {', '.join(CHANGEFREQS)}, in any case.")
    ] = None
    priority: Annotated[float | str | None, Meta(description="From 0 to 1.")] = None


class UrlSet(Struct, forbid_unknown_fields=True):
    """Pages whose URLs differ in one part."""

    template: Annotated[
        str,
        Meta(
            description="An absolute URL with one placeholder. {name} takes plain text, "
            "and {+name} a piece of a URL.",
            examples=["https://www.example.com/surnames/{surname}"],
        ),
    ]
    pages: list[Page] | None


class Document(Struct, forbid_unknown_fields=True):
    """All the pages of a sitemap or of a set."""

    url_sets: list[UrlSet]


class Patch(Struct, forbid_unknown_fields=True):
    """Pages to add or change, and URLs to remove: absolute ones, or by template."""

    url_sets: list[UrlSet] | None = None
    remove: list[str | UrlSet] | None = None


class Listing(Struct, omit_defaults=True):
    """A stored set, or one part of it."""

    url_sets: list[UrlSet]
    next: Annotated[str, Meta(description="The next part's address, if there is one.")] = ""


class Error(Struct, omit_defaults=True):
    """Why a request was refused."""

    error: str
    place: Annotated[str, Meta(examples=["url_sets[1].pages[7].lastmod"])] = ""


def require_size(size: int) -> None:
    """Refuse a document of too many bytes."""
    if size > MAX_BYTES:
        raise RefusalError(
            f"The document is over {MAX_BYTES:,} bytes. {_IN_PARTS}",
            status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )


def load(source: HttpRequest | IO[bytes], kind: type[T]) -> T:
    """Read a document. Decoding stops at the first value of a wrong type, however deep it goes."""
    data = source.read(MAX_BYTES + 1)
    require_size(len(data))
    if not (data := data.removeprefix(BOM_UTF8)):
        raise RefusalError("The document is empty. It should be a JSON object with url_sets.")
    _require_few_values(data)
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        _require_utf8(data)
        if isinstance(error, msgspec.ValidationError):
            raise _validation_error(str(error)) from error
        raise _syntax_error(str(error), data) from error


def _require_few_values(data: bytes) -> None:
    """Count before decoding: as Python's objects, short values take twenty times their bytes."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    if next(islice(_TOKEN.finditer(unescaped), _MAX_TOKENS, None), None):
        raise RefusalError(
            f"The document has more values than {MAX_PAGES:,} pages can have. {_IN_PARTS}",
            status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        )


def _require_utf8(data: bytes) -> None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RefusalError(f"Line {line} is not UTF-8. Save or send the JSON as UTF-8.") from error


def _validation_error(message: str) -> RefusalError:
    """Split msgspec's message, which is the only thing that knows the place."""
    match = _AT.fullmatch(message)
    cause, place = match.groups("") if match else (message, "")
    if field := _FIELD.fullmatch(cause):
        place = f"{place}.{field[2]:.100}".removeprefix(".")
        cause = "There is no such field" if "unknown" in field[1] else "This field is required"
    return RefusalError(f"{cause}.", place)


def _syntax_error(message: str, data: bytes) -> RefusalError:
    if not (byte := _BYTE.search(message)):
        return RefusalError(f"The JSON is incomplete or malformed: {message}.")
    at = int(byte[1])
    line = data.count(b"\n", 0, at) + 1
    # The parser may be a few bytes into a word, as it is in "nan", which starts like "null".
    before = re.split(rb"[\s:,\[{]", data[max(at - _QUOTED, 0) : at])[-1]
    text = (before + data[at : at + _QUOTED]).decode(errors="ignore").partition("\n")[0].rstrip()
    return RefusalError(f"{message[: byte.start()]}at {text!r} (line {line}, byte {at}).")
