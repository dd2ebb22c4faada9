"""Makes one sitemap from a document, and stores nothing."""

from collections.abc import Callable
from http import HTTPStatus

from django_xmlsitemap.api import pages, schemas
from django_xmlsitemap.api.errors import RefusalError
from django_xmlsitemap.protocol import limits, locations, xml

_DEFAULT_PRIORITY = 0.5
_ADVICE = "A stored set is split into files for you: send the pages to sets/<name>."


def render(
    document: schemas.Document, admit: Callable[[pages.Given], object] | None = None
) -> bytes:
    """Return the urlset. `admit` may refuse a URL by raising."""
    pages.require_count(document.url_sets, limits.MAX_URLS, _ADVICE)
    elements = []
    root, size = "", len(xml.urlset([]))
    for given in pages.expand(document.url_sets):
        if admit:
            admit(given)
        url = given.url
        root = root or f"{locations.split(url)[0]}/"
        if not url.startswith(root):
            raise RefusalError(
                f"{url} is not under {root}. One sitemap covers one scheme, host and port.",
                given.place,
            )
        priority = _DEFAULT_PRIORITY if given.priority is None else given.priority
        elements.append(xml.url_element(url, given.lastmod, given.changefreq, priority))
        if (size := size + len(elements[-1])) > limits.MAX_BYTES:
            raise RefusalError(
                f"The sitemap passes the limit of {limits.MAX_BYTES:,} bytes here. {_ADVICE}",
                given.place,
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            )
    if not elements:
        raise RefusalError("There are no pages, and a sitemap needs at least one.", "url_sets")
    return xml.urlset(elements)
