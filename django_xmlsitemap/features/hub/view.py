"""The hub's address, where subscribers post their requests."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables
from django.views.decorators.http import require_POST

from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.leases import LeaseLock
from django_xmlsitemap.features.hub import intents
from django_xmlsitemap.features.notifications import hubs
from django_xmlsitemap.outbound import http
from django_xmlsitemap.publishing.responses import TEXT, final_404, in_words

logger = logging.getLogger("django_xmlsitemap")

# How many workers, in all, anonymous requests can keep waiting for callbacks.
_CHECKS_AT_ONCE = 4
_LARGEST_FORM = 16_384


class _Accepted(HttpResponse):
    """A 202 response that calls a function after it has been sent.

    A subscriber with one thread cannot answer our challenge while it waits for this response. The
    server calls `close()` once the response has gone, so the challenge is sent from there.
    """

    def __init__(self, then: Callable[[], None] | None) -> None:
        super().__init__("Accepted.\n", status=202, content_type=TEXT)
        self["Content-Length"] = len(self.content)
        self._then = then

    def close(self) -> None:
        then, self._then = self._then, None
        try:
            if then:
                then()
        except DatabaseError as error:
            # Its text may quote the row, with the secret.
            logger.error("The hub could not store a request: %s.", type(error).__name__)
        finally:
            super().close()


def is_open(name: str) -> bool:
    """Say whether a notifier switches the hub on."""
    return hubs.built_in() is not None


@final_404
@sensitive_post_parameters()
@sensitive_variables()
@require_POST
def hub(request: HttpRequest, name: str) -> HttpResponse:
    """Take a request to subscribe or unsubscribe."""
    if settings.STAGING:
        return in_words(403, "This is a staging server. Its hub calls nobody.")
    options = settings.NOTIFIERS[hubs.built_in() or ""]
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length[:20]) > _LARGEST_FORM:
        return in_words(413, f"The form is over {_LARGEST_FORM:,} bytes.")
    try:
        intent = intents.parse(request.POST, options)
        if not intents.is_needed(intent):
            return _Accepted(None)
    except intents.RejectedError as error:
        return in_words(error.status, str(error))
    seconds = options.get("TIMEOUT", http.TIMEOUT).total_seconds()
    for number in range(_CHECKS_AT_ONCE):
        if lease := LeaseLock(f"hub check {number}", 4 * seconds, is_request=True):
            return _Accepted(partial(_verify, lease, intent, options))
    response = in_words(429, "Other requests are being checked. Try again shortly.")
    response["Retry-After"] = int(seconds) + 1
    return response


def _verify(lease: LeaseLock, intent: intents.Intent, options: dict[str, Any]) -> None:
    with lease:
        intents.verify(intent, options)
