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
from django_xmlsitemap.sites import Site

_ENDPOINT = "https://searchconsole.googleapis.com"
_SCOPE = "https://www.googleapis.com/auth/webmasters"
_KEY_HINT = "Give the path of a service account's JSON key, or its contents."
_INSPECTIONS, _MOST_INSPECTIONS = 1_000, 2_000
# The list of an index's files comes in one answer.
_MAX_BODY = 32 * 2**20
# Google's APIs may report a spent quota as 403.
_QUOTA = (b"ratelimitexceeded", b"quotaexceeded", b"dailylimitexceeded")


class SearchConsole(Notifier):
    """Submits the site's index."""

    option_names = ("CREDENTIALS", "PROPERTY", "ENDPOINT", "READ_BACK", "INSPECTIONS_PER_DAY")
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
        if not isinstance(read_back := self.options.get("READ_BACK", False), bool):
            yield f"READ_BACK is {read_back!r}.", "Use True or False."
        count = self.options.get("INSPECTIONS_PER_DAY", _INSPECTIONS)
        if type(count) is not int or not 0 <= count <= _MOST_INSPECTIONS:
            yield (
                f"INSPECTIONS_PER_DAY is {count!r}.",
                f"Use a whole number from 0 to {_MOST_INSPECTIONS}, Google's limit for a property.",
            )

    def secrets(self) -> list[str]:
        return [*super().secrets(), self._token]

    @property
    def reads_back(self) -> bool:
        """Whether the project wants to be shown what Google made of its pages."""
        return self.options.get("READ_BACK") is True

    @property
    def inspections_per_day(self) -> int:
        """How many of a property's daily URL inspections the app may spend."""
        return int(self.options.get("INSPECTIONS_PER_DAY", _INSPECTIONS))

    def property_for(self, site: Site) -> str:
        """Return the name of a site's property, as the API spells it."""
        given = self.options.get("PROPERTY", {})
        name: str = given.get(site.name, site.url) if isinstance(given, Mapping) else given
        return f"{name.rstrip('/')}/" if http.is_address(name) else name

    def call(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> http.Answer:
        """Call the API at an encoded path, such as "webmasters/v3/sites", with a body for JSON.

        Return a 2xx answer, or raise TemporaryError or RefusedError. The error's `status` is the
        API's, and None if it did not answer or the sign-in failed.
        """
        headers = self._sign_in()
        if body is not None:
            headers["Content-Type"] = "application/json"
        answer = http.request(
            method,
            self._url(path),
            headers=headers,
            body=None if body is None else json.dumps(body).encode(),
            timeout=self.options.get("TIMEOUT", http.TIMEOUT),
            secrets=self.secrets(),
            max_body=_MAX_BODY,
        )
        self._raise_for_status(answer, "right")
        return answer

    def send(self, round: Round) -> None:
        name, index = self.property_for(round.site), round.site.index_url
        path = f"webmasters/v3/sites/{quote(name, safe='')}/sitemaps/{quote(index, safe='')}"
        answer = round.request("PUT", self._url(path), headers=self._sign_in())
        self._raise_for_status(answer, f"exactly {name}")

    def _url(self, path: str) -> str:
        return f"{self.options.get('ENDPOINT', _ENDPOINT).rstrip('/')}/{path.lstrip('/')}"

    def _raise_for_status(self, answer: http.Answer, wanted: str) -> None:
        if answer.status == 403 and any(word in answer.body.lower() for word in _QUOTA):
            raise TemporaryError("The API's quota is spent.", answer.retry_after, status=403)
        answer.raise_for_status(
            f"Check that the Search Console API is enabled, that the property is {wanted}, "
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

    def _sign_in(self) -> dict[str, str]:
        if not self._credentials.valid:
            self._credentials.refresh(self._transport)
            self._token = self._credentials.token
        return {"Authorization": f"Bearer {self._token}"}

    def _transport(
        self, url: str, method: str = "GET", body: Any = None, headers: Any = None, **kwargs: Any
    ) -> SimpleNamespace:
        """Carry google-auth's requests, so that they have our guards and our retries."""
        timeout = self.options.get("TIMEOUT", http.TIMEOUT)
        answer = http.request(method, url, headers=headers, body=body, timeout=timeout)
        try:
            answer.raise_for_status("Check that the key in CREDENTIALS has not been revoked.")
        except TemporaryError as error:
            raise TemporaryError(f"Signing in failed. {error}", error.retry_after) from None
        except RefusedError as error:
            raise RefusedError(f"Signing in failed. {error}") from None
        return SimpleNamespace(status=answer.status, headers=answer.headers, data=answer.body)
