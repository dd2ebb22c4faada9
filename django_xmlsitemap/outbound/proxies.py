"""The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY name for an address."""

import ipaddress
from contextlib import suppress
from urllib.request import getproxies_environment, proxy_bypass

from urllib3.util import Url, parse_url

from django_xmlsitemap.exceptions import ConfigurationError


def for_url(url: str) -> Url | None:
    """Return the proxy for an absolute URL, or None if the request goes direct."""
    target, variables = parse_url(url), getproxies_environment()
    given = variables.get(target.scheme or "", "").strip()
    if not given or _is_exempt(target, variables.get("no", "")):
        return None
    with suppress(ValueError):
        proxy = parse_url(given if "://" in given else f"http://{given}")
        if proxy.scheme in ("http", "https") and proxy.host:
            return proxy
    # Without the value, which may hold a password.
    raise ConfigurationError(
        f"{str(target.scheme).upper()}_PROXY is not an address like http://proxy.example:3128."
    )


def _is_exempt(target: Url, no_proxy: str) -> bool:
    host = (target.host or "").strip("[]")
    # The standard library matches names and ports, but not networks such as 10.0.0.0/8.
    for item in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(item.strip(), strict=False):
                return True
    port = target.port or (443 if target.scheme == "https" else 80)
    return bool(proxy_bypass(f"{target.host}:{port}"))
