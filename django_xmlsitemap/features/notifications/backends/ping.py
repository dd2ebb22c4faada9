"""The sitemap ping, for engines that still take it."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from django_xmlsitemap.features.notifications.base import Notifier
from django_xmlsitemap.features.notifications.rounds import Round
from django_xmlsitemap.outbound import http

_PLACEHOLDER = re.compile(r"\{(?:sitemap|sitemap_url|url)\}")
_HINT = 'Write it like "https://engine.example/ping?sitemap={sitemap}".'


class Ping(Notifier):
    """Requests ENDPOINT with the address of the site's index filled in."""

    option_names = ("ENDPOINT",)

    def check(self) -> Iterator[tuple[str, str]]:
        endpoint = self.options.get("ENDPOINT")
        if not http.is_address(endpoint):
            yield "ENDPOINT is not an http or https URL.", _HINT
        elif re.search(r"[{}]|%s(?!\w)", _PLACEHOLDER.sub("", str(endpoint))):
            yield "ENDPOINT has a placeholder other than {sitemap}.", _HINT

    def send(self, round: Round) -> None:
        endpoint, index = self.options["ENDPOINT"], quote(round.site.index_url, safe="")
        url, filled = _PLACEHOLDER.subn(index, endpoint)
        if not filled:
            separator = "" if url.endswith("=") else "&sitemap=" if "?" in url else "?sitemap="
            url += separator + index
        answer = round.request("GET", url)
        answer.raise_for_status(
            "This address takes no pings: correct ENDPOINT, or use IndexNow instead."
            if answer.status in (404, 410)
            else "Check ENDPOINT."
        )
