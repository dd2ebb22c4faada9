"""HTTP responses for editions: validators, compression and caching."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import http_date

from django_xmlsitemap.catalog.entries.rendering import pack
from django_xmlsitemap.conf import settings
from django_xmlsitemap.models.base import now
from django_xmlsitemap.publishing.documents import Edition

XML = "application/xml; charset=utf-8"
TEXT = "text/plain; charset=utf-8"
HTML = "text/html; charset=utf-8"
CSS = "text/css; charset=utf-8"
ARCHIVE = "application/gzip"
NOINDEX = "noindex, noarchive"
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q\s*=\s*0(?:\.0*)?\s*(?:,|$))", re.IGNORECASE)
_RETRY_AFTER = 10


def respond(
    request: HttpRequest,
    edition: Edition | None,
    content_type: str = XML,
    convert: Callable[[bytes], bytes] | None = None,
) -> HttpResponse | None:
    """Return a document, or a 304 without reading it. None if it is gone.

    `convert` makes the body from the edition's, and must always make the same one.
    """
    if edition is None:
        return None
    if content_type == ARCHIVE:
        # Compressing middleware reads this header on the way out, and would pack the file again.
        request.META.pop("HTTP_ACCEPT_ENCODING", None)
        encoded, variant = False, "-archive"
    else:
        encoded = accepts_gzip(request)
        variant = ("-text" if convert else "") + ("-gzip" if encoded else "")
    response = not_modified(request, edition, variant)
    if response is None:
        if (edition := edition.complete()) is None:
            return None
        if convert:
            body = pack(convert(edition.xml)) if encoded else convert(edition.xml)
        else:
            body = edition.packed if encoded or content_type == ARCHIVE else edition.xml
        response = HttpResponse(body, content_type=content_type)
        if encoded:
            response["Content-Encoding"] = "gzip"
    if content_type != ARCHIVE:
        response["Vary"] = "Accept-Encoding"
    # A file's WebSub topic is its XML.
    if edition.links and not convert and content_type != ARCHIVE:
        response["Link"] = edition.links
    return finish(request, response, edition, variant)


def accepts_gzip(request: HttpRequest) -> bool:
    """Say whether a body may be gzipped in transit."""
    return bool(_GZIP.search(request.META.get("HTTP_ACCEPT_ENCODING", "")))


def is_conditional(request: HttpRequest) -> bool:
    """Say whether the answer may be a 304."""
    return "HTTP_IF_NONE_MATCH" in request.META or "HTTP_IF_MODIFIED_SINCE" in request.META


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
    response["X-Robots-Tag"] = NOINDEX
    if response.content:
        response["Content-Length"] = len(response.content)
        if request.method == "HEAD":
            response.content = b""
    return response


def cache_control(*, shared: bool = False) -> str:
    """Return the Cache-Control header that the settings ask for."""
    age, stale = _seconds(settings.CACHE_FOR), _seconds(settings.STALE_IF_ERROR)
    extras = []
    if shared and settings.SHARED_CACHE_FOR is not None:
        extras.append(f"s-maxage={_seconds(settings.SHARED_CACHE_FOR)}")
    if stale:
        extras.append(f"stale-if-error={stale}")
    if not (age or extras):
        return "max-age=0, must-revalidate"
    return ", ".join(["public", f"max-age={age}", *extras])


def _seconds(age: timedelta | int) -> int:
    return int(age.total_seconds() if isinstance(age, timedelta) else age)


def share(request: HttpRequest, response: HttpResponseBase) -> None:
    """Let a CDN keep a site's document. No purge would name an address that has a query."""
    has_query = request.META.get("QUERY_STRING")
    if response.status_code in (200, 304) and not (response.streaming or has_query):
        response["Cache-Control"] = cache_control(shared=True)


def in_words(status: int, text: str) -> HttpResponse:
    """Return a plain answer that no cache keeps."""
    response = HttpResponse(f"{text}\n", status=status, content_type=TEXT)
    response["Cache-Control"] = "max-age=0, no-store"
    response["X-Robots-Tag"] = "noindex"
    return response


def final_404(view: Callable[..., HttpResponseBase]) -> Callable[..., Any]:
    """Keep LocaleMiddleware from turning a view's 404 into a redirect.

    On a 404 it tries the address with a language and a slash, and a CMS's catch-all pattern matches
    `/en/sitemap.xml/`. It looks in `request.urlconf`, and ours has no language prefixes.
    """

    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        response = view(request, **kwargs)
        if response.status_code == 404:
            request.urlconf = "django_xmlsitemap.urls"
        return response

    return answer


def unavailable() -> HttpResponse:
    """Return the answer for when no right one can be given yet."""
    response = in_words(503, "The sitemap is being brought up to date. Try again shortly.")
    response["Retry-After"] = _RETRY_AFTER
    return response
