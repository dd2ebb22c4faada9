"""What `xmlsitemap_notify --check` does: try each notifier's set-up, and submit nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import ConfigurationError, SitemapError
from django_xmlsitemap.features.notifications.base import Notifier, load_checked
from django_xmlsitemap.outbound import http
from django_xmlsitemap.sites import Site

_LENGTH = 2_000
_UNTRIED = "Its options are valid. Nothing more can be tried without sending."


@dataclass(frozen=True)
class Outcome:
    """How one notifier's set-up fared for one site. `text` has no secrets."""

    notifier: str
    ok: bool
    text: str


class SetupCheck:
    """Keeps the notifiers from site to site, so that each signs in once."""

    def __init__(self) -> None:
        self._loaded: dict[str, Notifier] = {}

    def outcomes(self, site: Site) -> Iterator[Outcome]:
        """Try every notifier for a site."""
        for name in settings.NOTIFIERS:
            try:
                notifier = self._loaded[name] = self._loaded.get(name) or load_checked(name)
            except ConfigurationError as error:
                yield Outcome(name, False, str(error))
                continue
            try:
                ok, text = True, notifier.check_setup(site) or _UNTRIED
            except SitemapError as error:
                ok, text = False, str(error)
            except Exception as error:  # noqa: BLE001 - one backend's bug must not stop the others.
                ok, text = False, f"The notifier raised {error!r}."
            yield Outcome(name, ok, http.excerpt(text, notifier.secrets(), _LENGTH))
