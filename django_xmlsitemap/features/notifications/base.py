"""The base class of notifiers, and the loading of those that NOTIFIERS names."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from django.utils.module_loading import import_string

from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.features.notifications.rounds import Round
from django_xmlsitemap.outbound import http
from django_xmlsitemap.sites import Site

_SECRET_WORDS = ("KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIALS")


class Notifier:
    """The base class of backends. A subclass sends; `sender` decides when, and retries."""

    # The options that it takes, besides BACKEND, QUIET, MAX_WAIT, INTERVAL and TIMEOUT.
    option_names: ClassVar[tuple[str, ...]] = ()

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self.name = name
        # A value read from a file or the environment often ends in a newline.
        self.options: dict[str, Any] = {
            k: v.strip() if isinstance(v, str) else v for k, v in options.items()
        }

    def check(self) -> Iterator[tuple[str, str]]:
        """Yield a (problem, hint) for each mistake in the options. Call nothing remote."""
        yield from ()

    def check_setup(self, site: Site) -> str | None:
        """Try the set-up for a site, submitting nothing, and return a sentence on what works.

        Raise RefusedError or TemporaryError to name a mistake. None means that nothing was tried.
        """
        return None

    def send(self, round: Round) -> None:
        """Send one round, or raise TemporaryError or RefusedError."""
        raise NotImplementedError

    def secrets(self) -> list[str]:
        """Return the texts to keep out of logs and statistics."""
        found = []
        for name, value in self.options.items():
            if isinstance(value, str):
                is_secret = any(word in str(name).upper() for word in _SECRET_WORDS)
                found += [value] if is_secret else http.secrets_in(value)
        return found


def backend(options: Mapping[str, Any]) -> type[Notifier]:
    """Return the class that a notifier's options name."""
    path = options.get("BACKEND")
    try:
        found = import_string(path.strip()) if isinstance(path, str) else path
    except ImportError as error:
        raise ConfigurationError(f"BACKEND {path!r} cannot be imported: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, Notifier)) or found is Notifier:
        raise ConfigurationError(f"BACKEND is {path!r}, which is not a subclass of Notifier.")
    return found


def load(name: str) -> Notifier:
    """Return the configured notifier of this name."""
    options = settings.NOTIFIERS[name]
    return backend(options)(name, options)


def load_checked(name: str) -> Notifier:
    """Load a notifier and check its options, since a worker may never run the system checks."""
    notifier = load(name)
    for problem, hint in notifier.check():
        raise ConfigurationError(f"{problem} {hint}")
    return notifier
