"""Sitemap XML. It is joined from strings, which is twice as fast as building a tree."""

import re
from collections.abc import Iterable

from django_xmlsitemap.protocol.fields import format_priority

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
PREFIXES = {
    "xhtml": "http://www.w3.org/1999/xhtml",
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "atom": "http://www.w3.org/2005/Atom",
}
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# Plain CSS cannot make links, so it sends people to the HTML pages.
STYLESHEET = "sitemap.xml.css"
_STYLED = f'{_DECLARATION}<?xml-stylesheet type="text/css" href="{STYLESHEET}"?>\n'
URLSET_END = "</urlset>\n"
_ILLEGAL = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def legal(text: object) -> str:
    """Drop the characters that XML 1.0 forbids. PostgreSQL refuses some of them too."""
    return _ILLEGAL.sub("", str(text))


def escape(text: object) -> str:
    """Make any text safe as an element's content or an attribute's value."""
    return escape_url(legal(text)).replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def escape_url(url: str) -> str:
    """Escape a resolved URL, in which every other special character is percent-encoded."""
    return url.replace("&", "&amp;").replace("'", "&apos;")


def link(language: str, url: str) -> str:
    """Return one hreflang link."""
    return f'<xhtml:link rel="alternate" hreflang="{language}" href="{escape_url(url)}"/>'


def hub_links(hubs: Iterable[str], topic: str) -> str:
    """Return the elements by which a document names its WebSub hubs and itself."""
    links = [*(("hub", hub) for hub in hubs), ("self", topic)]
    return "".join(f'<atom:link rel="{rel}" href="{escape_url(url)}"/>\n' for rel, url in links)


def url_element(
    loc: str, lastmod: str, changefreq: str, priority: float | None, extensions: str = ""
) -> str:
    """Return one `url` element, in the schema's order, without the values that are empty."""
    text = f"<url><loc>{escape_url(loc)}</loc>"
    if lastmod:
        text += f"<lastmod>{lastmod}</lastmod>"
    if changefreq:
        text += f"<changefreq>{changefreq}</changefreq>"
    if priority is not None:
        text += f"<priority>{format_priority(priority)}</priority>"
    return f"{text}{extensions}</url>\n"


def url_size(path: str) -> int:
    """Return the most bytes that a `url` element takes, without its origin and extensions."""
    return URL_OVERHEAD + len(escape_url(path))


def urlset(elements: Iterable[str]) -> bytes:
    """Return a sitemap that declares only the namespaces which its elements use."""
    content = "".join(elements)
    used = "".join(
        f' xmlns:{prefix}="{name}"' for prefix, name in PREFIXES.items() if f"<{prefix}:" in content
    )
    return f'{_DECLARATION}<urlset xmlns="{NAMESPACE}"{used}>\n{content}{URLSET_END}'.encode()


def index(files: Iterable[tuple[str, str]]) -> bytes:
    """Return a sitemap index of (URL, lastmod) pairs."""
    content = "".join(
        f"<sitemap><loc>{escape_url(loc)}</loc><lastmod>{lastmod}</lastmod></sitemap>\n"
        for loc, lastmod in files
    )
    return f'{_DECLARATION}<sitemapindex xmlns="{NAMESPACE}">\n{content}</sitemapindex>\n'.encode()


def styled(document: bytes, max_bytes: int) -> bytes:
    """Name the stylesheet for browsers, if there is room. No file is ever split for its sake."""
    longer = document.replace(_DECLARATION.encode(), _STYLED.encode(), 1)
    return longer if len(longer) <= max_bytes else document


# The most bytes that are not a location or an extension: for one URL, and for one file.
URL_OVERHEAD = len(url_element("", "2000-01-01T00:00:00+00:00", "monthly", 0.1234))
FILE_OVERHEAD = len(urlset(f"<{prefix}:" for prefix in PREFIXES))
