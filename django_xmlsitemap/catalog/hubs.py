"""The links to a site's WebSub hubs, and the room that they take in a file."""

from django_xmlsitemap import hooks
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.sites import Site

_LONGEST_NAME = f"{file_stem('p' * 100, 10**17)}.xml"


def addresses(site: Site, *, embedded: bool = False, feeds: bool = False) -> list[str]:
    """Return the addresses of a site's hubs, or of those that its files or its feeds name."""
    place = "files" if embedded else "feeds" if feeds else "headers"
    return [url for urls in hooks.hubs(site, place) for url in urls]


def link_header(site: Site, topic: str) -> str:
    """Return the Link header for the document at `topic`, which is empty without a hub."""
    hubs = addresses(site)
    return format_links(hubs, topic) if hubs else ""


def format_links(hubs: list[str], topic: str) -> str:
    """Return a Link header that names these hubs and a topic."""
    return ", ".join([*(f'<{hub}>; rel="hub"' for hub in hubs), f'<{topic}>; rel="self"'])


def embedded_links(site: Site, name: str) -> str:
    """Return the `atom:link` elements of the file of this name, if EMBED asks for them."""
    hubs = addresses(site, embedded=True)
    return xml.hub_links(hubs, site.sitemap_url + name) if hubs else ""


def file_overhead(site: Site) -> int:
    """Return the most bytes of a file that belong to none of its URLs."""
    return xml.FILE_OVERHEAD + len(embedded_links(site, _LONGEST_NAME))
