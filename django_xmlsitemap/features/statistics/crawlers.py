"""Names the crawler that a user agent claims to be."""

import re
from functools import cache, lru_cache

ENGINES = ("Googlebot", "Bingbot")
_USUAL_NAMES = {"bingbot": "Bingbot", "claudebot": "ClaudeBot", "yandex.com/bots": "YandexBot"}
_LONGEST_AGENT = 400
_LONGEST_NAME = 50
# A pattern with no special character, or only escaped ones, as in "Googlebot\/".
_PLAIN = re.compile(r"(?:[^\\.^$*+?{}\[\]|()]|\\\W)+")


def crawler_name(user_agent: str) -> str:
    """Return a name from the package's list, or "". No part of it comes from the request."""
    return _name(user_agent[:_LONGEST_AGENT])


@lru_cache(maxsize=1024)
def _name(user_agent: str) -> str:
    for pattern, example in _crawlers():
        if _find(pattern, user_agent):
            # The list has no names, so each is what its pattern matches in the list's own example.
            source = pattern if isinstance(pattern, str) else pattern.pattern
            name = (_find(pattern, example) or source).replace("\\", "").strip(" /;()^$")
            return _USUAL_NAMES.get(name, name)[:_LONGEST_NAME]
    return ""


def _find(pattern: str | re.Pattern[str], text: str) -> str:
    if isinstance(pattern, str):
        return pattern if pattern in text else ""
    return match[0] if (match := pattern.search(text)) else ""


@cache
def _crawlers() -> list[tuple[str | re.Pattern[str], str]]:
    """Return each crawler's pattern and example. Most are plain text, and need no compiling."""
    # Here, so that processes which serve no sitemap do not load the list.
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    known: list[tuple[str | re.Pattern[str], str]] = []
    for crawler in CRAWLER_USER_AGENTS_DATA:
        given = crawler["pattern"]
        pattern = given.replace("\\", "") if _PLAIN.fullmatch(given) else re.compile(given)
        known.append((pattern, "".join(crawler["instances"][:1])))
    return known
