"""The registered providers."""

import re
from typing import TypeVar

from django.dispatch import Signal

from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import RegistrationError
from django_xmlsitemap.providers.base import Provider, serves
from django_xmlsitemap.sites import Site

P = TypeVar("P", bound=type[Provider])

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}"
# The provider of stored sets.
BUILT_IN = "url-sets"
NO_PROVIDER = "No provider is registered, so the sitemap lists none of the project's pages."
NO_PROVIDER_HINT = "Put a class with @register in the sitemaps.py of an app in INSTALLED_APPS."

changed = Signal()
_providers: dict[str, type[Provider]] = {}


def register(provider: P) -> P:
    """Register a provider class under its `name`. Use it as a decorator or call it."""
    if not (isinstance(provider, type) and issubclass(provider, Provider)):
        raise RegistrationError(f"register() takes a subclass of Provider, not {provider!r}.")
    name = provider.name
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        raise RegistrationError(
            f"{provider.__qualname__}.name is {name!r}. It becomes part of file names, so give it "
            "1 to 100 letters, digits, dots, hyphens and underscores."
        )
    for earlier in _providers.values():
        # Some databases and file systems ignore case.
        if earlier.name.lower() == name.lower():
            raise RegistrationError(
                f"{earlier.__module__}.{earlier.__qualname__} already has the name {name!r}. "
                f"Give {provider.__qualname__} another, or unregister the earlier provider."
            )
    _providers[name] = provider
    changed.send(provider)
    return provider


def unregister(provider: P) -> P:
    """Remove a provider, and with it its URLs."""
    changed.send(_providers.pop(require(provider).name))
    return provider


def require(provider: type[Provider] | str) -> type[Provider]:
    """Return the registered provider of this class or name, or raise."""
    name = provider if isinstance(provider, str) else provider.name
    if name not in _providers:
        known = ", ".join(sorted(_providers)) or "none"
        raise RegistrationError(f"No provider is named {name!r}. Registered: {known}.")
    return _providers[name]


def get(name: str) -> type[Provider] | None:
    """Return the provider of this name."""
    return _providers.get(name)


def is_empty() -> bool:
    """Say whether the project has no provider, and is not a service that only stores sets."""
    return _providers.keys() <= {BUILT_IN} and not settings.API_TOKENS


def is_supplement(name: str) -> bool:
    """Say whether a provider is one that the app adds just in case. Reports skip it if empty."""
    return name == BUILT_IN or name.endswith(".extra")


def outranks(name: str, other: str) -> bool:
    """Say whether a provider owns the URLs that it shares with another. Stored sets come last."""
    return (name == BUILT_IN, name) < (other == BUILT_IN, other)


def is_replaced(section: str) -> bool:
    """Say whether a provider took over this section of django.contrib.sitemaps."""
    return any(section in provider.replaces for provider in _providers.values())


def providers(site: Site | None = None) -> list[type[Provider]]:
    """Return all providers, or those of one site, in the order of their names."""
    return [p for _, p in sorted(_providers.items()) if site is None or serves(p, site)]


def providers_elsewhere(site: Site) -> list[type[Provider]]:
    """Return the providers that do not run on a site, though they may give URLs that lie on it."""
    return [provider for provider in providers() if not serves(provider, site)]
