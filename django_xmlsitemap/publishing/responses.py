"""HTTP responses for editions: validators, compression and caching."""

import re
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import http_date

from django_xmlsitemap.conf import settings
from django_xmlsitemap.models.base import now
from django_xmlsitemap.publishing.documents import Edition

XML = "application/xml; charset=utf-8"
TEXT = "text/plain; charset=utf-8"
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q\s*=\s*0(?:\.0*)?\s*(?:,|$))", re.IGNORECASE)
_RETRY_AFTER = 10


def respond(request: HttpRequest, edition: Edition | None) -> HttpResponse | None:
    """Return the XML, or a 304 without reading it. None if the document is gone."""
    packed = bool(_GZIP.search(request.headers.get("Accept-Encoding", "")))
    variant = "-gzip" if packed else ""
    if edition is None:
        return None
    response = not_modified(request, edition, variant)
    if response is None:
        if (edition := edition.complete()) is None:
            return None
        response = HttpResponse(edition.packed if packed else edition.xml, content_type=XML)
        if packed:
            response["Content-Encoding"] = "gzip"
    response["Vary"] = "Accept-Encoding"
    if edition.links:
        response["Link"] = edition.links
    return finish(request, response, edition, variant)


def _last_modified(edition: Edition) -> int | None:
    at = edition.modified_at
    return int(at.timestamp()) if at and at <= now() else None


def not_modified(request: HttpRequest, edition: Edition, variant: str) -> HttpResponse | None:
    """Return the answer to a conditional request, if its condition settles it."""
    etag = f'"{edition.etag}{variant}"'
    return get_conditional_response(request, etag=etag, last_modified=_last_modified(edition))


def finish(
    request: HttpRequest, response: HttpResponse, edition: Edition, variant: str
) -> HttpResponse:
    """Add the validators and the headers that every sitemap has."""
    response["ETag"] = f'"{edition.etag}{variant}"'
    if modified := _last_modified(edition):
        response["Last-Modified"] = http_date(modified)
    response["Cache-Control"] = cache_control()
    response["X-Robots-Tag"] = "noindex, noarchive"
    if response.content:
        response["Content-Length"] = len(response.content)
        if request.method == "HEAD":
            response.content = b""
    return response


def cache_control() -> str:
    """Return the Cache-Control header that CACHE_FOR asks for."""
    age = settings.CACHE_FOR
    seconds = int(age.total_seconds() if isinstance(age, timedelta) else age)
    return f"public, max-age={seconds}" if seconds else "max-age=0, must-revalidate"


def in_words(status: int, text: str) -> HttpResponse:
    """Return a plain answer that no cache keeps."""
    response = HttpResponse(f"{text}\n", status=status, content_type=TEXT)
    response["Cache-Control"] = "max-age=0, no-store"
    response["X-Robots-Tag"] = "noindex"
    return response


def unavailable() -> HttpResponse:
    """Return the answer for when no right one can be given yet."""
    response = in_words(503, "The sitemap is being brought up to date. Try again shortly.")
    response["Retry-After"] = _RETRY_AFTER
    return response
