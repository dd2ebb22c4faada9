"""Tells a real Googlebot or Bingbot from a pretender, by the addresses that each publishes.

Background work stores the lists. A request only reads them, and its own address is kept nowhere.
"""

import json
import logging
from datetime import timedelta
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from django.db import router
from django.db.models import Q
from django.http import HttpRequest
from django.utils.module_loading import import_string

from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.connections import savepoint
from django_xmlsitemap.features.statistics.models import AddressList
from django_xmlsitemap.models.base import now
from django_xmlsitemap.outbound import http
from django_xmlsitemap.outbound.errors import DebugError, RefusedError, TemporaryError

logger = logging.getLogger("django_xmlsitemap")

PUBLISHED = {
    "Googlebot": "https://developers.google.com/static/crawling/ipranges/common-crawlers.json",
    "Bingbot": "https://www.bing.com/toolbox/bingbot.json",
}
_FETCH_EVERY = timedelta(days=1)
_RETRY_AFTER = timedelta(minutes=30)
# No crawler has a wider network. A list that says so would verify everybody.
_SHORTEST_PREFIX = 8


def refresh_address_lists() -> None:
    """Fetch the lists that are due. One that fails leaves the last good list in use."""
    for crawler, published in PUBLISHED.items():
        url = settings.CRAWLER_LISTS.get(crawler, published)
        AddressList.objects.get_or_create(crawler=crawler)
        row = AddressList.objects.filter(crawler=crawler)
        # Of several workers, the one whose UPDATE finds the row fetches the list.
        due = row.filter(Q(due_at__lte=now()) | ~Q(url=url))
        if not due.update(url=url, due_at=now() + _RETRY_AFTER):
            continue
        try:
            networks = _download(url)
        except (DebugError, RefusedError, TemporaryError) as error:
            logger.warning("The address list of %s was not fetched: %s", crawler, error)
            row.update(error=str(error))
        else:
            row.update(networks=networks, fetched_at=now(), due_at=now() + _FETCH_EVERY, error="")


def _download(url: str) -> str:
    answer = http.request("GET", url)
    if not answer.ok:
        raise RefusedError(f"The answer was “{answer}”.")
    try:
        networks = [
            ip_network(str(item.get("ipv4Prefix") or item["ipv6Prefix"]))
            for item in json.loads(answer.body)["prefixes"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        networks = []
    if not networks or any(network.prefixlen < _SHORTEST_PREFIX for network in networks):
        raise RefusedError("The answer was not a complete list of a crawler's networks.")
    return " ".join(map(str, networks))


def is_verified(request: HttpRequest, crawler: str) -> bool:
    """Say whether a request came from an address of the crawler that it claims to be."""
    if crawler not in PUBLISHED:
        return False
    if (address := _client_address(request)) is None:
        return False
    with savepoint(router.db_for_read(AddressList)):
        stored = AddressList.objects.filter(crawler=crawler).values_list("networks", flat=True)
        networks = stored.first() or ""
    return any(address in network for network in _parsed(networks))


@lru_cache(maxsize=len(PUBLISHED))
def _parsed(networks: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(network) for network in networks.split()]


def _client_address(request: HttpRequest) -> IPv4Address | IPv6Address | None:
    given = request.META.get("REMOTE_ADDR")
    if settings.CLIENT_ADDRESS:
        try:
            given = import_string(settings.CLIENT_ADDRESS)(request)
        except Exception as error:  # noqa: BLE001 - the fetch still counts as claimed.
            # Not its message, which may hold the address.
            logger.warning("XMLSITEMAP['CLIENT_ADDRESS'] raised %s.", type(error).__name__)
            return None
    text = str(given).strip()
    try:
        # Some proxies add the port: 192.0.2.1:4711 or [2001:db8::1]:4711.
        has_port = text.count(":") == 1 or text.startswith("[")
        address = ip_address((urlsplit(f"//{text}").hostname or "") if has_port else text)
    except ValueError:
        return None
    # A server that listens on both protocols gives ::ffff:192.0.2.1.
    return getattr(address, "ipv4_mapped", None) or address
