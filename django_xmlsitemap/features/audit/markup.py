"""What a response says to a crawler, in its headers and its HTML."""

import re
from dataclasses import dataclass, field
from hashlib import sha1

from lxml import etree
from w3lib.encoding import html_to_unicode

from django_xmlsitemap.features.audit.client import Response, header_url
from django_xmlsitemap.features.audit.faults import ENGINES

HTML = ("text/html", "application/xhtml+xml")
EVERY_ROBOT = "robots"
_ROBOTS = {EVERY_ROBOT, *(name.lower() for name in ENGINES)}
# In X-Robots-Tag, any other word before a colon names a crawler.
_TAKE_VALUES = {"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"}
_CANONICAL = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*["']?canonical\b""", re.IGNORECASE)


@dataclass
class Markup:
    """Links are as they were written. Those in the HTML are relative to `base`."""

    # Each directive, the crawler that it is for, and where it was found.
    directives: list[tuple[str, str, str]] = field(default_factory=list)
    header_canonicals: list[str] = field(default_factory=list)
    canonicals: list[str] = field(default_factory=list)
    base: str = ""
    refresh: str = ""
    links: list[str] = field(default_factory=list)
    # Equal for pages that show the same. Empty when the body was cut short.
    digest: str = ""

    def robots_with(self, directive: str) -> dict[str, str]:
        """Return the crawlers that are told `noindex` or `nofollow`, each with the place."""
        return {
            robot: place
            for word, robot, place in self.directives
            if word in (directive, "none") and robot in _ROBOTS
        }


def read(response: Response) -> Markup:
    """Read a successful response."""
    markup = Markup()
    for header in response.headers.getlist("X-Robots-Tag"):
        robot = EVERY_ROBOT
        for item in header.lower().split(","):
            name, colon, rest = (part.strip() for part in item.partition(":"))
            if colon and name not in _TAKE_VALUES and " " not in name:
                robot, name = name, rest
            markup.directives += [(word, robot, "X-Robots-Tag header") for word in name.split()]
    markup.header_canonicals = list(
        map(header_url, _CANONICAL.findall(response.headers.get("Link", "")))
    )
    content = response.body
    media_type, charset = response.content_type
    if media_type in HTML and (root := _parse(content, charset)) is not None:
        _read_html(root, markup)
        content = _visible_content(root) or content
    if response.is_complete:
        markup.digest = sha1(content, usedforsecurity=False).hexdigest()
    return markup


def _parse(body: bytes, charset: str | None) -> etree._Element | None:
    # Unlike a browser, libxml2 stops at </html>, and without huge_tree at 256 open elements.
    text = re.sub(r"(?i)</html\s*>", "", html_to_unicode(f"charset={charset or ''}", body)[1])
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        return etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        return None


def _read_html(root: etree._Element, markup: Markup) -> None:
    etree.strip_elements(root, "script", "style", "template", with_tail=False)
    for element in root.iter("meta"):
        content = element.get("content", "")
        robot = element.get("name", "").strip().lower()
        # "max-image-preview: none" is not "none".
        words = re.sub(r":\s*", ":", content.lower()).replace(",", " ").split()
        markup.directives += [(word, robot, "robots meta tag") for word in words]
        refresh = re.match(r"""(?i)\s*0+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", content)
        is_refresh = element.get("http-equiv", "").lower() == "refresh"
        if refresh and is_refresh and next(element.iterancestors("noscript"), None) is None:
            markup.refresh = refresh[1]
    markup.base = next((base.get("href", "") for base in root.iterfind(".//base[@href]")), "")
    for element in root.iter("a", "area", "link"):
        if (href := element.get("href")) is None:
            continue
        rel = element.get("rel", "").lower().split()
        if element.tag != "link":
            if "nofollow" not in rel:
                markup.links.append(href)
        # Engines ignore a canonical outside the head.
        elif "canonical" in rel and next(element.iterancestors("head"), None) is not None:
            markup.canonicals.append(href)
        elif "alternate" in rel and element.get("hreflang"):
            markup.links.append(href)


def _visible_content(root: etree._Element) -> bytes:
    """Return the words and the media, without the tokens and nonces that differ each time."""
    words = " ".join(root.itertext()).split()
    media = [e.get("src", "") for e in root.iter("img", "iframe", "video", "audio", "source")]
    return " ".join([root.get("lang", ""), *words, *media]).encode() if words or media else b""
