"""Which addresses the hub may call, and the only way in which it calls them."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django_xmlsitemap.features.notifications import hubs
from django_xmlsitemap.outbound import http
from django_xmlsitemap.outbound.errors import RefusedError
from django_xmlsitemap.protocol import locations


def origins(item: object) -> set[str]:
    """Return the origins that an item of ALLOWED_HOSTS stands for: none, if it is malformed."""
    if not isinstance(item, str) or item.strip().startswith("."):
        return set()
    item = item.strip()
    spellings = [item] if "://" in item else [f"http://{item}", f"https://{item}"]
    found = [locations.split(url) for url in map(hubs.absolute, spellings) if url]
    return {origin for origin, path in found if path == "/"}


def is_allowed(callback: str, options: Mapping[str, Any]) -> bool:
    """Say whether a callback, as `hubs.absolute` spells it, is on the allow-list."""
    items = options.get("ALLOWED_HOSTS")
    origin = locations.split(callback)[0]
    return isinstance(items, list | tuple) and any(origin in origins(item) for item in items)


def call(
    method: str, url: str, options: Mapping[str, Any], *, secret: str, **request: Any
) -> http.Answer:
    """Call a subscriber. Its path and its query may be as secret as its secret."""
    if not is_allowed(url, options):
        raise RefusedError("Its host is no longer in ALLOWED_HOSTS.")
    secrets = [secret, locations.split(url)[1][1:]]
    timeout = options.get("TIMEOUT", http.TIMEOUT)
    # Allowing this machine's loopback must not open the proxy's to whoever subscribes.
    direct = http.is_local(urlsplit(url).hostname or "")
    return http.request(method, url, timeout=timeout, secrets=secrets, direct=direct, **request)
