"""Language codes as Google reads them."""

import re
from functools import lru_cache

from django_xmlsitemap.exceptions import InvalidValueError

X_DEFAULT = "x-default"
_CODE = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?", re.ASCII)


def _parts(code: str) -> tuple[str, str, str]:
    match = _CODE.fullmatch(code.strip().lower().replace("_", "-"))
    if not match:
        raise InvalidValueError(f"{code!r:.50} is not a language code, such as en or pt-BR.")
    return match[1], match[2] or "", match[3] or ""


@lru_cache(maxsize=1024)
def hreflang(code: str) -> str:
    """Return `pt-BR` for `pt_BR`, and `zh-Hans` for `zh-hans`."""
    if code.strip().lower().replace("_", "-") == X_DEFAULT:
        return X_DEFAULT
    language, script, region = _parts(code)
    if len(language) > len("en") or region.isdigit():
        raise InvalidValueError(
            f"Google does not read the hreflang {code!r}: "
            "it takes a two-letter language and a two-letter region."
        )
    if region in ("uk", "eu", "un"):
        raise InvalidValueError(f"The region of {code!r} is not a country. Britain is GB.")
    return "-".join(filter(None, [language, script.title(), region.upper()]))


def news_language(code: str) -> str:
    """Return the bare language, or for Chinese `zh-cn` or `zh-tw`."""
    language, script, region = _parts(code)
    if language != "zh":
        return language
    return "zh-tw" if script == "hant" or region in ("tw", "hk", "mo") else "zh-cn"
