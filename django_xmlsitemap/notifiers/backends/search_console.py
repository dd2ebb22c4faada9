"""Google Search Console's sitemap submission, as a service account."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

from django_xmlsitemap.notifiers import http
from django_xmlsitemap.notifiers.base import Notifier
from django_xmlsitemap.notifiers.errors import RefusedError, TemporaryError
from django_xmlsitemap.notifiers.rounds import Round

_ENDPOINT = "https://searchconsole.googleapis.com"
_SCOPE = "https://www.googleapis.com/auth/webmasters"
_KEY_HINT = "Give the path of a service account's JSON key, or its contents."
# Google's APIs may report a spent quota as 403.
_QUOTA = (b"ratelimitexceeded", b"quotaexceeded", b"dailylimitexceeded")


class SearchConsole(Notifier):
    """Submits the site's index."""

    option_names = ("CREDENTIALS", "PROPERTY", "ENDPOINT")
    _token = ""

    def check(self) -> Iterator[tuple[str, str]]:
        try:
            _ = self._credentials
        except ImportError:
            yield "google-auth is not installed.", 'Run: pip install "django-xmlsitemap[google]"'
        except OSError as error:
            yield f"The file that CREDENTIALS names cannot be read: {error.strerror}.", _KEY_HINT
        except (ValueError, TypeError, AttributeError):
            yield "CREDENTIALS is not a service account's key.", _KEY_HINT
        given = self.options.get("PROPERTY", {})
        for name in given.values() if isinstance(given, Mapping) else [given]:
            if not (http.is_address(name) or str(name).startswith("sc-domain:")):
                yield (
                    f"PROPERTY {name!r} is not the name of a property.",
                    'Write "https://www.example.com/" or "sc-domain:example.com".',
                )
        if not http.is_address(self.options.get("ENDPOINT", _ENDPOINT)):
            yield "ENDPOINT is not an http or https URL.", f"Leave it out to use {_ENDPOINT}."

    def secrets(self) -> list[str]:
        return [*super().secrets(), self._token]

    def send(self, round: Round) -> None:
        site, given = round.site, self.options.get("PROPERTY", {})
        name = given.get(site.name, site.url) if isinstance(given, Mapping) else given
        if http.is_address(name):
            name = f"{name.rstrip('/')}/"
        self._sign_in()
        answer = round.request(
            "PUT",
            f"{self.options.get('ENDPOINT', _ENDPOINT).rstrip('/')}/webmasters/v3"
            f"/sites/{quote(name, safe='')}/sitemaps/{quote(site.index_url, safe='')}",
            headers={"Authorization": f"Bearer {self._token}"},
        )
        if answer.status == 403 and any(word in answer.body.lower() for word in _QUOTA):
            raise TemporaryError("The API's quota is spent.", answer.retry_after)
        answer.raise_for_status(
            f"Check that the Search Console API is enabled, that the property is exactly {name}, "
            f"and that {self._credentials.service_account_email} is one of its users."
        )

    @cached_property
    def _credentials(self) -> Any:
        from google.oauth2 import service_account

        key: Any = self.options.get("CREDENTIALS")
        if isinstance(key, str) and key.startswith("{"):
            key = json.loads(key)
        elif isinstance(key, str | os.PathLike):
            key = json.loads(Path(key).expanduser().read_bytes())
        account: Any = service_account.Credentials
        return account.from_service_account_info(key, scopes=[_SCOPE])

    def _sign_in(self) -> None:
        if not self._credentials.valid:
            self._credentials.refresh(self._transport)
            self._token = self._credentials.token

    def _transport(
        self, url: str, method: str = "GET", body: Any = None, headers: Any = None, **kwargs: Any
    ) -> SimpleNamespace:
        """Carry google-auth's requests, so that they have our guards and our retries."""
        timeout = self.options.get("TIMEOUT", http.TIMEOUT)
        answer = http.request(method, url, headers=headers, body=body, timeout=timeout)
        try:
            answer.raise_for_status("Check that the key in CREDENTIALS has not been revoked.")
        except RefusedError as error:
            raise RefusedError(f"Signing in failed. {error}") from None
        return SimpleNamespace(status=answer.status, headers=answer.headers, data=answer.body)
