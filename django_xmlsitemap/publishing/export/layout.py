"""Where in a storage each site's files go."""

from urllib.parse import unquote, urlsplit

from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.sites import Site, Sites


def directories(sites: Sites) -> dict[str, Site]:
    """Return the sites by directory. The root is their host's, or holds one directory a host."""
    addresses = [(site, urlsplit(site.sitemap_url)) for site in sites]
    several = len({address.netloc for _, address in addresses}) > 1
    found: dict[str, Site] = {}
    for site, address in addresses:
        host = address.netloc.replace(":", "_") if several else ""
        parts = filter(None, [host, *unquote(address.path).split("/")])
        directory = "".join(f"{part}/" for part in parts)
        if (other := found.setdefault(directory, site)) is not site:
            raise ConfigurationError(
                f"{other.index_url} and {site.index_url} would be exported to the same file."
            )
    return found
