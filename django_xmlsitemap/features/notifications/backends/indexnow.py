"""IndexNow, which Bing, Yandex, Seznam, Naver and others share."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.features.notifications import KEY_PATTERN
from django_xmlsitemap.features.notifications.base import Notifier, load
from django_xmlsitemap.features.notifications.models import Submission
from django_xmlsitemap.features.notifications.rounds import Round
from django_xmlsitemap.outbound import http
from django_xmlsitemap.outbound.errors import RefusedError, TemporaryError
from django_xmlsitemap.sites import Site

_ENDPOINT = "https://api.indexnow.org/indexnow"
_BATCH, _MOST_HALVINGS = 10_000, 3
_ADVICE = {
    400: "The request was taken as malformed: check that ENDPOINT is an IndexNow address.",
    403: "The key was not accepted: check that {site}<KEY>.txt is public and holds only the key.",
    422: "Check that {site} is the site's public address, and that {site}<KEY>.txt is reachable.",
}


class IndexNow(Notifier):
    """Posts the changed URLs."""

    option_names = ("KEY", "ENDPOINT")

    def check(self) -> Iterator[tuple[str, str]]:
        key = self.options.get("KEY")
        if not (isinstance(key, str) and re.fullmatch(KEY_PATTERN, key)):
            yield (
                "KEY is not 8 to 128 letters, digits and hyphens.",
                'Make one with: python -c "import secrets; print(secrets.token_hex(16))"',
            )
        if not http.is_address(self.options.get("ENDPOINT", _ENDPOINT)):
            yield "ENDPOINT is not an http or https URL.", f"Leave it out to use {_ENDPOINT}."

    def check_setup(self, site: Site) -> str:
        key, shown = self.options["KEY"], f"{site.url}<KEY>.txt"
        timeout = self.options.get("TIMEOUT", http.TIMEOUT)
        try:
            answer = http.request("GET", f"{site.url}{key}.txt", timeout=timeout, secrets=[key])
        except TemporaryError as error:
            raise TemporaryError(f"The key file {shown} could not be fetched. {error}") from None
        if answer.status != 200:
            advice = (
                "It must be at that address, without a redirect."
                if 300 <= answer.status < 400
                else "Deploy this KEY with the app's URLs, or put a public file with it there."
            )
            raise RefusedError(
                f"The key file {shown} is not served: the answer was {answer.status}. {advice}"
            )
        if answer.body.decode("utf-8-sig", errors="replace").strip() != key:
            raise RefusedError(f"The key file {shown} must hold only the key, not “{answer.text}”.")
        return f"The key file {shown} is served."

    def send(self, round: Round) -> None:
        site, key = round.site, self.options["KEY"]
        message = {"host": site.origin.partition("://")[2], "key": key}
        if site.url != f"{site.origin}/":
            message["keyLocation"] = f"{site.url}{key}.txt"
        # An engine that throttles asks for smaller batches.
        for batch in round.batches(_BATCH >> min(round.failures, _MOST_HALVINGS)):
            answer = round.request(
                "POST",
                self.options.get("ENDPOINT", _ENDPOINT),
                headers={"Content-Type": "application/json; charset=utf-8"},
                body=json.dumps({**message, "urlList": [change.url for change in batch]}).encode(),
            )
            if answer.status == 403 and b"SiteVerificationNotCompleted" in answer.body:
                raise TemporaryError("The engine is still checking the key.", answer.retry_after)
            advice = _ADVICE.get(answer.status, "Check ENDPOINT.")
            answer.raise_for_status(advice.format(site=site.url))


def configured_keys() -> list[str]:
    """Return the keys of the configured IndexNow notifiers."""
    notifiers = filter(None, map(_configured, settings.NOTIFIERS))
    return [str(notifier.options.get("KEY")) for notifier in notifiers]


def is_key_unchecked(notifier: str, status: int | None) -> bool:
    """Say whether a notifier's answer is IndexNow's 202: the URLs count only if the key passes."""
    return status == 202 and _configured(notifier) is not None


def awaits_key_check(notifier: str, site: Site) -> bool:
    """Say whether that was a notifier's latest answer for a site."""
    made = Submission.objects.filter(site__name=site.name, notifier=notifier, is_sample=False)
    return is_key_unchecked(notifier, made.values_list("status", flat=True).order_by("pk").last())


def _configured(name: str) -> IndexNow | None:
    with suppress(ConfigurationError):
        if name in settings.NOTIFIERS and isinstance(notifier := load(name), IndexNow):
            return notifier
    return None
