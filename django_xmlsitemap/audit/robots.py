"""A site's robots.txt, read as RFC 9309 says."""

from protego import Protego

from django_xmlsitemap.audit.client import Client
from django_xmlsitemap.audit.faults import ENGINES, Fault, Kind, describe

_MAX_BYTES = 500 * 1024
_MAX_REDIRECTS = 5


class Robots:
    """Fetches the file. `fault` is what is wrong with it, if anything."""

    def __init__(self, client: Client) -> None:
        site = client.site
        self.url = url = f"{site.origin}/robots.txt"
        for _ in range(_MAX_REDIRECTS + 1):
            response = client.get(url.removeprefix(site.origin), _MAX_BYTES)
            url = client.absolute(response.location, url) if response.location else ""
            if not url.startswith(f"{site.origin}/"):
                break
        self.status = status = response.status
        self._rules = Protego.parse(
            response.body.decode("utf-8-sig", errors="replace") if response.ok else ""
        )
        # Without the file, a crawler may fetch anything. After any other failure, nobody knows.
        self.is_known = response.ok or (status in range(400, 500) and status != 429)
        # A Sitemap line must be absolute.
        named = {client.absolute(line, self.url) for line in self._rules.sitemaps if "://" in line}
        self.fault = None
        if not self.is_known:
            self.fault = Fault(Kind.ROBOTS, f"Its rules could not be read. {describe(response)}")
        elif named.isdisjoint({site.index_url, f"{site.index_url}.gz"}):
            detail = f"It has no Sitemap line for {site.index_url}"
            self.fault = Fault(
                Kind.ROBOTS, detail if response.ok else f"{describe(response)} {detail}"
            )

    def blocking(self, url: str) -> Fault | None:
        """Return the fault of a URL that a search engine may not fetch."""
        blocked = [name for name in ENGINES if not self._rules.can_fetch(url, name)]
        if not blocked:
            return None
        detail = f"robots.txt keeps {' and '.join(blocked)} from it."
        return Fault(Kind.BLOCKED, detail, is_definite=len(blocked) == len(ENGINES))
