"""Names the crawler that a user agent claims to be."""

import re
from functools import cache, lru_cache

ENGINES = ("Googlebot", "Bingbot")
_USUAL_NAMES = {"bingbot": "Bingbot", "claudebot": "ClaudeBot", "yandex.com/bots": "YandexBot"}
_LONGEST_AGENT = 400
_LONGEST_NAME = 50


def crawler_name(user_agent: str) -> str:
    """Return a name from the package's list, or "". No part of it comes from the request."""
    return _name(user_agent[:_LONGEST_AGENT])


@lru_cache(maxsize=1024)
def _name(user_agent: str) -> str:
    return next((name for pattern, name in _patterns() if pattern.search(user_agent)), "")


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """The list has no names, so each is what its pattern matches in the list's own example."""
    # Here, so that processes which serve no sitemap do not load the list.
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    known = []
    for crawler in CRAWLER_USER_AGENTS_DATA:
        pattern = re.compile(crawler["pattern"])
        example = pattern.search("".join(crawler["instances"][:1]))
        name = (example[0] if example else pattern.pattern).replace("\\", "").strip(" /;()^$")
        known.append((pattern, _USUAL_NAMES.get(name, name)[:_LONGEST_NAME]))
    return known
