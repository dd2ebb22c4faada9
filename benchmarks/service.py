"""Times the service's rendering, from the request's bytes to the response's."""

import json
import statistics
from datetime import UTC, datetime, timedelta
from io import BytesIO

from django.conf import settings
from django.test import override_settings
from django.urls import include, path

from benchmarks.crawler import fetch
from benchmarks.timing import Figures, timed

PAGES = 50_000
_TOKEN = "only-for-the-benchmark"

urlpatterns = [path("api/", include("django_xmlsitemap.api.urls"))]


def _document() -> bytes:
    """Pages like the articles: each has a slug and a time of its own."""
    first = datetime(2023, 1, 1, tzinfo=UTC)
    pages = [
        {
            "url_part": f"a-word-or-two-{n}",
            "lastmod": (first + timedelta(minutes=n * 7)).isoformat(),
            "changefreq": "weekly",
            "priority": "0.7",
        }
        for n in range(PAGES)
    ]
    template = f"{settings.BASE_URL}/articles/{{slug}}/"
    return json.dumps({"url_sets": [{"template": template, "pages": pages}]}).encode()


def render() -> Figures:
    """Post 50,000 pages to the view. The median of 5."""
    body, counts = _document(), set()

    def post() -> None:
        request = {
            "REQUEST_METHOD": "POST",
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(body)),
            "HTTP_AUTHORIZATION": f"Bearer {_TOKEN}",
            "wsgi.input": BytesIO(body),
        }
        counts.add(fetch("/api/sitemap", **request).body.count(b"<loc>"))

    options = {**settings.XMLSITEMAP, "API_TOKENS": {"a": {"TOKEN": _TOKEN, "SITES": "__all__"}}}
    with override_settings(ROOT_URLCONF=__name__, XMLSITEMAP=options):
        seconds = statistics.median(timed(post) for _ in range(5))
    if counts != {PAGES}:
        raise RuntimeError(f"The sitemaps have {counts} URLs, which is not all of them.")
    return {"seconds": seconds}
