"""Which language must be active for `reverse()` to give the address that visitors get."""

from django.conf import settings
from django.conf.urls.i18n import is_language_prefix_patterns_used
from django.urls import get_urlconf, is_valid_path
from django.utils import translation


def prefixes() -> tuple[bool, bool]:
    """Say whether the active URLconf has `i18n_patterns`, and a prefix for the default language."""
    urlconf = get_urlconf() or getattr(settings, "ROOT_URLCONF", None)
    return is_language_prefix_patterns_used(urlconf) if urlconf else (False, False)


def variant(code: str) -> str:
    """Return the one of LANGUAGES that LocaleMiddleware takes a code for, or nothing."""
    try:
        return translation.get_supported_language_variant(translation.to_language(code))
    except LookupError:
        return ""


def to_activate(code: str = "") -> str:
    """Return the language to activate for the pages in a language, or in the default one.

    With LANGUAGE_CODE "en-us" and only "en" in LANGUAGES, `reverse()` gives /en-us/about/ outside
    a request. LocaleMiddleware activates "en" for that path, which then matches no pattern.
    """
    default: str = settings.LANGUAGE_CODE
    if code and code.lower().replace("_", "-") != default.lower():
        return code
    return (all(prefixes()) and variant(default)) or code or default


def lacks_prefix(code: str) -> bool:
    """Say whether `i18n_patterns` gives this language a prefix that answers 404."""
    active = translation.to_language(to_activate(code))
    is_default = active == settings.LANGUAGE_CODE.lower()
    return prefixes()[0] and not is_default and variant(active).lower() != active


def is_routed(path: str) -> bool:
    """Say whether a path matches a pattern under the language that a visitor would get for it."""
    with translation.override(translation.get_language_from_path(path) or to_activate()):
        return bool(is_valid_path(path))
