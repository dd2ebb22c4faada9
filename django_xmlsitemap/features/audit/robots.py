"""A site's robots.txt, read as RFC 9309 says."""

import re

from protego import Protego

from django_xmlsitemap.features.audit.client import Client
from django_xmlsitemap.features.audit.faults import ENGINES, Fault, Kind, describe

_MAX_BYTES = 500 * 1024
_MAX_REDIRECTS = 5
# In each spelling that Protego takes. The name ends where a product token does: "Googlebot/2.1".
_USER_AGENT = re.compile(r"(?i)\s*user(?:-|\s*)agent(?:\s*:|\s)\s*(\*(?![^\s#])|[a-z_-]*)")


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
        text = response.body.decode("utf-8-sig", errors="replace") if response.ok else ""
        self._rules = Protego.parse("\n".join(map(_with_whole_token, text.splitlines())))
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


def _with_whole_token(line: str) -> str:
    """Rewrite a User-agent line so that Protego can match it only by a crawler's whole name.

    Protego matches by prefix, so it would hold Googlebot to a group for "Google". Every name
    other than an engine's or "*" becomes one that is the prefix of none.
    """
    match = _USER_AGENT.match(line)
    if not match:
        return line
    is_ours = match[1].lower() in ("*", *map(str.lower, ENGINES))
    return f"User-agent: {match[1] if is_ours else 'another-crawler'}"
