"""A page's alternates, images, videos and news, in the form that entries store.

The form is a dict with any of these keys:

- "links": [hreflang, URL, hash] for each alternate. The hash is null for a URL outside SITES.
- "media": XML for images and videos.
- "news": XML for an article, and "published": its time in ISO 8601.
"""

import json
from collections.abc import Callable, Container, Iterable
from datetime import datetime
from typing import Any

from django.conf import settings as django_settings
from django.utils import translation
from django.utils.functional import Promise

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.protocol import languages, limits, locations, media, xml
from django_xmlsitemap.protocol.values import Image, Url, Video
from django_xmlsitemap.sites import Site, Sites

Parts = dict[str, Any]


def build(
    url: Url, location: str, language: str, site: Site, sites: Sites, problems: list[str]
) -> Parts:
    """Return what is valid of a URL's extensions, and add the rest to `problems`."""
    language = (
        language
        or translation.get_language_from_path("/" + location[len(site.url) :])
        or django_settings.LANGUAGE_CODE
    )
    images = _elements("An image", media.image, url.images, location, site, problems)
    if len(images) > limits.MAX_IMAGES:
        problems.append(f"Only its first {limits.MAX_IMAGES:,} images are listed.")
    videos = _elements("A video", media.video, url.videos, location, site, problems)
    parts: Parts = {
        "links": _links(url, location, language, site, sites, problems),
        "media": "".join(images[: limits.MAX_IMAGES] + videos),
    }
    if url.news:
        try:
            parts["news"], published = media.news(url.news, language)
            parts["published"] = published.isoformat()
        except InvalidValueError as error:
            problems.append(f"Its news item is left out. {error}")
    return {name: part for name, part in parts.items() if part}


def _elements(
    kind: str,
    write: Callable[[object, str, str], str],
    values: Iterable[object],
    location: str,
    site: Site,
    problems: list[str],
) -> list[str]:
    elements: dict[str, None] = {}
    for value in [values] if isinstance(values, str | Promise | Image | Video) else values or ():
        try:
            elements[write(value, location, site.url)] = None
        except InvalidValueError as error:
            problems.append(f"{kind} is left out. {error}")
    return list(elements)


def _links(
    url: Url, location: str, language: str, site: Site, sites: Sites, problems: list[str]
) -> list[list[Any]]:
    links: dict[str, str] = {}
    for code, target in (url.alternates or {}).items():
        try:
            links[languages.hreflang(str(code))] = locations.resolve(target, site.url)
        except InvalidValueError as error:
            problems.append(f"An alternate is left out. {error}")
    if links and location not in links.values():
        try:
            own = languages.hreflang(language)
        except InvalidValueError:
            own = None
        if own is None or own in links:
            problems.append("Its alternates are left out. They must include the page itself.")
            return []
        links[own] = location
    if len(set(links.values())) == 1:
        return []
    found = []
    for code, target in sorted(links.items()):
        owner = sites.containing(target)
        found.append([code, target, owner and owner.hash(target[len(owner.origin) :])])
    return found


def fit(parts: Parts, room: int, problems: list[str]) -> int:
    """Drop the parts that no file has room for, and return the size of the rest in bytes."""
    sizes = {
        "media": len(parts.get("media", "").encode()),
        "links": sum(len(xml.link(code, url)) for code, url, _ in parts.get("links", ())),
        "news": len(parts.get("news", "").encode()),
    }
    while sum(sizes.values()) > room:
        largest = max(sizes, key=sizes.__getitem__)
        problems.append(f"Its {largest} would not fit in MAX_BYTES.")
        del sizes[largest], parts[largest]
    return sum(sizes.values())


def targets(stored: str, own_hash: int) -> set[int]:
    """Return the hashes of our other URLs that an entry names as alternates."""
    links = json.loads(stored).get("links", ()) if stored else ()
    return {target for _, _, target in links if target not in (None, own_hash)}


def news_period(stored: str) -> tuple[datetime, datetime] | None:
    """Return when an entry starts and stops being news."""
    if '"news":' not in stored:
        return None
    published = datetime.fromisoformat(json.loads(stored)["published"])
    return published, published + limits.NEWS_WINDOW


def render(stored: str, location: str, listed: Container[int], *, news: bool) -> str:
    """Return an entry's extensions as XML, without alternates that are ours but not `listed`."""
    parts = json.loads(stored)
    links = [
        (code, url)
        for code, url, target in parts.get("links", ())
        if target is None or url == location or target in listed
    ]
    text = "".join(xml.link(*link) for link in links) if len({u for _, u in links}) > 1 else ""
    return f"{text}{parts.get('media', '')}{parts.get('news', '') if news else ''}"
