"""Language codes as Google reads them."""

import re
from functools import lru_cache

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.protocol import iso

X_DEFAULT = "x-default"
_CODE = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?", re.ASCII)


def split(code: object) -> tuple[str, str, str]:
    """Return the language, script and region of a well-formed code, in lower case."""
    match = _CODE.fullmatch(str(code).strip().lower().replace("_", "-"))
    if not match:
        raise InvalidValueError(f"{code!r:.50} is not a language code, such as en or pt-BR.")
    return match[1], match[2] or "", match[3] or ""


@lru_cache(maxsize=1024)
def hreflang(code: str) -> str:
    """Return `pt-BR` for `pt_BR`, and `zh-Hans` for `zh-hans`."""
    if code.strip().lower().replace("_", "-") == X_DEFAULT:
        return X_DEFAULT
    language, script, region = split(code)
    if len(language) > len("en") or region.isdigit():
        raise InvalidValueError(
            f"Google does not read the hreflang {code!r}: "
            "it takes a two-letter language and a two-letter region."
        )
    _require_known(language)
    if region and region not in iso.COUNTRIES:
        hint = " Britain is GB." if region == "uk" else ""
        raise InvalidValueError(f"The region of {code!r} is not an ISO 3166-1 country.{hint}")
    return "-".join(filter(None, [language, script.title(), region.upper()]))


def news_language(code: str) -> str:
    """Return the bare language, or for Chinese `zh-cn` or `zh-tw`."""
    language, script, region = split(code)
    _require_known(language)
    if language != "zh":
        return language
    traditional = script == "hant" if script else region in ("tw", "hk", "mo")
    return "zh-tw" if traditional else "zh-cn"


def _require_known(language: str) -> None:
    if len(language) == len("en") and language not in iso.LANGUAGES:
        hint = " It is a country's code." if language in iso.COUNTRIES else ""
        raise InvalidValueError(f"{language!r} is not an ISO 639-1 language.{hint}")
