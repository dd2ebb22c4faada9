"""Where in a storage each site's files go."""

import copy
from urllib.parse import unquote, urlsplit

from django.core.files.storage import Storage

from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.sites import Site, Sites


def root_of(storage: Storage) -> str:
    """Return the directory at which a storage says that it is served, as in "media/"."""
    # django-storages' switches. Signing takes rights that an export does not need: Google's
    # backend cannot sign with the credentials that Cloud Run gives it.
    unsigned = copy.copy(storage)
    vars(unsigned).update(querystring_auth=False, expiration_secs=None)
    try:
        path = unquote(urlsplit(unsigned.url("sitemap.xml")).path)
    except (NotImplementedError, ValueError):
        return ""
    return path[: path.rfind("/") + 1].lstrip("/")


def directories(sites: Sites, root: str = "") -> dict[str, Site]:
    """Return the sites by directory: below `root`, their one host's root, or one for each host."""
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
    if several or not all(directory.startswith(root) for directory in found):
        return found
    return {directory.removeprefix(root): site for directory, site in found.items()}
