"""Makes one sitemap from a document, and stores nothing."""

from collections.abc import Callable
from http import HTTPStatus
from io import BytesIO

from django_xmlsitemap.features.service import pages, schemas
from django_xmlsitemap.features.service.errors import RefusalError
from django_xmlsitemap.protocol import limits, locations, xml

_DEFAULT_PRIORITY = 0.5
_END = xml.URLSET_END.encode()
_ADVICE = "A stored set is split into files for you: send the pages to sets/<name>."


def render(
    document: schemas.Document, check_url: Callable[[pages.ParsedUrl], object] | None = None
) -> bytes:
    """Return the urlset. `check_url` may refuse a URL by raising."""
    pages.require_count(document.url_sets, limits.MAX_URLS, _ADVICE)
    # Written as it comes: joining 50,000 elements would hold the sitemap four times over.
    body, root = BytesIO(), ""
    body.write(xml.urlset([]).removesuffix(_END))
    for parsed in pages.expand(document.url_sets):
        if check_url:
            check_url(parsed)
        url = parsed.url
        root = root or f"{locations.split(url)[0]}/"
        if not url.startswith(root):
            raise RefusalError(
                f"{url} is not under {root}. One sitemap covers one scheme, host and port.",
                parsed.place,
            )
        priority = _DEFAULT_PRIORITY if parsed.priority is None else parsed.priority
        body.write(xml.url_element(url, parsed.lastmod, parsed.changefreq, priority).encode())
        if body.tell() + len(_END) > limits.MAX_BYTES:
            raise RefusalError(
                f"The sitemap passes the limit of {limits.MAX_BYTES:,} bytes here. {_ADVICE}",
                parsed.place,
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            )
    if not root:
        raise RefusalError("There are no pages, and a sitemap needs at least one.", "url_sets")
    body.write(_END)
    return body.getvalue()
