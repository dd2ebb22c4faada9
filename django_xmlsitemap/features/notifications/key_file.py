"""The file by which an IndexNow engine checks that the key is the site's."""

from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from django_xmlsitemap.features.notifications.backends import indexnow


def is_key(name: str) -> bool:
    """Say whether a file is a configured key's. A project's own text files still work."""
    return any(constant_time_compare(name, f"{key}.txt") for key in indexnow.configured_keys())


@require_safe
def view(request: HttpRequest, name: str) -> HttpResponse:
    """Serve the key. Its fetches are not counted, since its name is the secret."""
    key = name.removesuffix(".txt")
    return HttpResponse(key, "text/plain; charset=utf-8", headers={"X-Robots-Tag": "noindex"})
