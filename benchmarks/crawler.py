"""A crawler that calls the WSGI application directly, so that no server is measured."""

import gzip
import re
from functools import cache
from html import unescape
from io import BytesIO
from typing import NamedTuple
from urllib.parse import urlsplit

from django.core.wsgi import get_wsgi_application

INDEX = "/sitemap.xml"
AGENT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
_application = cache(get_wsgi_application)


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def xml(self) -> bytes:
        return gzip.decompress(self.body) if self.body.startswith(b"\x1f\x8b") else self.body

    @property
    def locations(self) -> list[str]:
        return [unescape(loc) for loc in re.findall("<loc>(.*?)</loc>", self.xml.decode())]


def fetch(url: str, expect: int = 200, **headers: str) -> Answer:
    """Request a URL as Googlebot does, and insist on a status."""
    parts, heads = urlsplit(url), []
    environ = {
        "REQUEST_METHOD": "GET",
        "PATH_INFO": parts.path,
        "QUERY_STRING": parts.query,
        "SERVER_PORT": "443",
        "HTTP_HOST": "www.example.org",
        "HTTP_USER_AGENT": AGENT,
        "HTTP_ACCEPT_ENCODING": "gzip",
        "wsgi.url_scheme": "https",
        "wsgi.input": BytesIO(),
        **headers,
    }
    response = _application()(environ, lambda *head: heads.extend(head))
    answer = Answer(int(heads[0][:3]), dict(heads[1]), b"".join(response))
    response.close()
    if answer.status != expect:
        raise RuntimeError(f"{url} answered {answer.status}, not {expect}.")
    return answer
