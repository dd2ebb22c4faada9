"""Checks of XMLSITEMAP["NOTIFIERS"]. No message shows a secret."""

import re
from collections.abc import Iterator
from typing import Any

from django.core.checks import CheckMessage

from django_xmlsitemap.checks.messages import message, suggestion
from django_xmlsitemap.checks.settings import is_duration, is_usable
from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.features.notifications.backends.ping import Ping
from django_xmlsitemap.features.notifications.base import backend
from django_xmlsitemap.features.notifications.queue import TIMING

_MAX_NAME = 100
_DURATIONS = (*TIMING, "TIMEOUT")
_BACKENDS = [
    f"django_xmlsitemap.notifiers.{name}"
    for name in ("IndexNow", "Ping", "SearchConsole", "WebSub", "Hub")
]
_DEAD_PING = re.compile(r"(?i)https?://(www\.)?(google\.[a-z.]+|bing\.com)/(.*/)?ping\b")


def check_notifiers() -> list[CheckMessage]:
    """Report notifiers that cannot work."""
    if not is_usable("NOTIFIERS"):
        return []
    return [
        message(code, f"NOTIFIERS[{name!r}]: {problem}", hint)
        for name, options in settings.NOTIFIERS.items()
        for code, problem, hint in _check(name, options)
    ]


def _check(name: object, options: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    if not isinstance(name, str) or not 0 < len(name) <= _MAX_NAME:
        yield "E201", "The name cannot be stored.", f"Use 1 to {_MAX_NAME} characters."
        return
    try:
        notifier = backend(options)(name, options)
    except ConfigurationError as error:
        yield "E201", str(error), suggestion(options.get("BACKEND"), _BACKENDS)
        return
    known = ["BACKEND", *_DURATIONS, *notifier.option_names]
    for key, value in options.items():
        if key not in known:
            yield "E202", f"The option {key!r} is unknown.", suggestion(key, known)
        elif key in _DURATIONS and not is_duration(value):
            yield "E203", f"{key} is {value!r}.", "Use a timedelta, such as timedelta(minutes=30)."
        elif key == "TIMEOUT" and not value:
            yield "E203", "TIMEOUT is zero.", "Use a longer one, such as timedelta(seconds=10)."
    for problem, hint in notifier.check():
        yield "E203", problem, hint
    if isinstance(notifier, Ping) and _DEAD_PING.match(str(notifier.options.get("ENDPOINT"))):
        yield (
            "W201",
            "Google and Bing no longer take pings.",
            "Use SearchConsole for Google, and IndexNow for Bing.",
        )
