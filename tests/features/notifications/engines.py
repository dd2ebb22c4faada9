"""Handlers for a `StandIn` that demand what each protocol documents."""

import json
import re
from urllib.parse import unquote, urlsplit

from tests.features.notifications.standin import Reply

KEY = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
TOKEN = "ya29.a-token-for-tests"
RFC_3986 = re.compile(r"(?:[\w\-.~:/?\[\]@!$&'()*+,;=]|%[0-9A-F]{2})+", re.ASCII)


def indexnow(request):
    assert (request.method, request.target) == ("POST", "/indexnow")
    assert request.headers["Content-Type"] == "application/json; charset=utf-8"
    message = request.json
    assert set(message) - {"keyLocation"} == {"host", "key", "urlList"}
    assert re.fullmatch(r"[A-Za-z0-9-]{8,128}", message["key"])
    urls = message["urlList"]
    assert 0 < len(urls) == len(set(urls)) <= 10_000
    covered = message.get("keyLocation", "").removesuffix(f"{message['key']}.txt")
    for url in urls:
        assert RFC_3986.fullmatch(url)
        assert urlsplit(url).netloc == message["host"]
        assert url.startswith(covered)
    return 200


def ping(request):
    assert (request.method, request.path, request.body) == ("GET", "/ping", b"")
    assert "://" not in request.target
    assert re.fullmatch(r"https://.*/sitemap\.xml", request.query["sitemap"])
    return 200


def search_console(request):
    assert (request.method, request.body) == ("PUT", b"")
    assert request.headers["Content-Length"] == "0"
    assert request.headers["Authorization"] == f"Bearer {TOKEN}"
    match = re.fullmatch(r"/webmasters/v3/sites/([^/:]+)/sitemaps/([^/:]+)", request.target)
    assert re.fullmatch(r"https://.+/|sc-domain:[^/]+", unquote(match[1]))
    assert unquote(match[2]).endswith("/sitemap.xml")
    return 204


def google_tokens(public_key):
    from google.auth import jwt

    def handler(request):
        assert (request.method, request.target) == ("POST", "/token")
        assert request.form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        claims = jwt.decode(request.form["assertion"], public_key, clock_skew_in_seconds=5)
        assert claims["scope"] == "https://www.googleapis.com/auth/webmasters"
        return Reply(200, json.dumps({"access_token": TOKEN, "expires_in": 3600}))

    return handler


def rounds(server):
    """The paths in each request that an IndexNow stand-in accepted."""
    return [
        {re.sub(r"^https://[^/]+", "", url) for url in request.json["urlList"]}
        for request in server.requests
        if request.status in (200, 202)
    ]


def options(server, **more):
    return {
        "BACKEND": "django_xmlsitemap.notifiers.IndexNow",
        "KEY": KEY,
        "ENDPOINT": f"{server.url}/indexnow",
        **more,
    }
