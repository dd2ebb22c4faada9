"""Which paths are a site's home pages: its base, and that with a language's prefix."""

from collections.abc import Sequence

from django.conf import global_settings, settings
from django.conf.urls.i18n import is_language_prefix_patterns_used

from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import Site

PRIORITY = 1.0


def outline(site: Site) -> list[str]:
    """Return a site's base path, followed by the languages that may have a home page under it."""
    codes = {settings.LANGUAGE_CODE, settings.LANGUAGE_CODE.split("-")[0]}
    codes.update(code for provider in registry.providers(site) for code in provider.languages)
    urlconf = getattr(settings, "ROOT_URLCONF", None)
    # Django's own list would make home pages of /hr/ and /it/ on a site with one language.
    if settings.LANGUAGES != global_settings.LANGUAGES or (
        urlconf and is_language_prefix_patterns_used(urlconf)[0]
    ):
        codes.update(code for code, _ in settings.LANGUAGES)
    return [site.url.removeprefix(site.origin), *sorted(codes)]


def paths(outlined: Sequence[str]) -> set[str]:
    """Return the home pages' paths for an `outline`."""
    base, *codes = outlined
    prefixes = {*codes, *(code.lower().replace("_", "-") for code in codes)}
    return {base, *(f"{base}{prefix}{end}" for prefix in prefixes for end in ("", "/"))}
