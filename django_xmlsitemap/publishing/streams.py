"""Sends a list of any length in flat memory, and never lets a part pass for the whole."""

import logging
import zlib
from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.publishing import responses
from django_xmlsitemap.publishing.documents import Edition

logger = logging.getLogger("django_xmlsitemap")
_HELD_BYTES = 500_000
_CUT_SHORT = b"ERROR: this list is incomplete. Fetch it again.\n"


def respond(
    request: HttpRequest, chunks: Iterator[bytes], budget: Budget
) -> HttpResponseBase | None:
    """Return a short list as a document, and a long one as a stream. None if it is empty.

    A stream has no validator, because its headers are sent before its body is known.
    """
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) > _HELD_BYTES or (head and budget.spent):
            break
    else:
        return responses.respond(request, Edition.of(head) if head else None, responses.TEXT)
    body = _guarded(head, chunks)
    headers = {
        "Cache-Control": "max-age=0, no-store",
        "Vary": "Accept-Encoding",
        "X-Robots-Tag": responses.NOINDEX,
    }
    if responses.accepts_gzip(request):
        body, headers["Content-Encoding"] = _packed(body), "gzip"
    if request.method == "HEAD":
        body = iter(())
    return StreamingHttpResponse(
        for_server(request, body),
        content_type=responses.TEXT,
        headers=headers,
    )


def for_server(
    request: HttpRequest, chunks: Iterator[bytes]
) -> Iterator[bytes] | AsyncIterator[bytes]:
    """Return the kind of iterator that the server streams. Django reads the other to its end."""
    return _asynchronous(chunks) if isinstance(request, ASGIRequest) else chunks


def _guarded(head: bytes, chunks: Iterator[bytes]) -> Iterator[bytes]:
    yield head
    try:
        # Some servers take an empty chunk for the end.
        yield from filter(None, chunks)
    except Exception:
        logger.exception("sitemap.txt was cut short.")
        # Raising breaks the connection. Over HTTP/1.0 that looks like the end, so say it too.
        yield _CUT_SHORT
        raise


def _packed(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Gzip as one member. Under ASGI, GZipMiddleware makes many, and some clients read only one."""
    packer = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    for chunk in chunks:
        yield packer.compress(chunk) + packer.flush(zlib.Z_SYNC_FLUSH)
    yield packer.flush()


async def _asynchronous(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    def pull() -> bytes:
        return next(chunks, b"")

    while chunk := await sync_to_async(pull)():
        yield chunk
