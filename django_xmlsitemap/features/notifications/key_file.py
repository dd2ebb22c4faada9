"""The file by which an IndexNow engine checks that the key is the site's."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls.converters import StringConverter
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from django_xmlsitemap.features.notifications.backends import indexnow


class Key(StringConverter):
    """A configured key, and nothing else: a project's own text files still work."""

    regex = indexnow.KEY_PATTERN

    def to_python(self, value: str) -> str:
        if not any(constant_time_compare(value, key) for key in indexnow.configured_keys()):
            raise ValueError(value)
        return value


@login_not_required
@require_safe
def view(request: HttpRequest, key: str, **kwargs: str) -> HttpResponse:
    """Serve the key. Its fetches are not counted, since its name is the secret."""
    return HttpResponse(key, "text/plain; charset=utf-8", headers={"X-Robots-Tag": "noindex"})
