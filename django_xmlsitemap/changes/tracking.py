"""The TRACK_CHANGES switch.

When it is off, our receivers are disconnected and not merely idle, because Django loads the rows
of any model that has a receiver before it deletes them.
"""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models.signals import post_delete, pre_delete
from django.dispatch import Signal

from django_xmlsitemap.changes import reporting
from django_xmlsitemap.changes.outbox import Change
from django_xmlsitemap.conf import given, settings

_receivers: dict[tuple[Signal, Callable[..., Any], Any], None] = {}


def is_on() -> bool:
    """Say whether the project's changes are recorded. A malformed setting is left to the checks."""
    return not isinstance(given(), dict) or bool(settings.TRACK_CHANGES)


def report(changes: Iterable[Change], using: str) -> None:
    """Have changes to the project's rows recorded, if they are tracked."""
    if is_on():
        reporting.report(changes, using)


def listen(signal: Signal, receiver: Callable[..., Any], sender: Any = None) -> None:
    """Keep a receiver connected whenever changes are tracked."""
    wanted = [(signal, receiver)]
    if signal is post_delete:  # So that all the reports of one delete() are recorded together.
        wanted = [(pre_delete, reporting.deleting_row), (signal, reporting.gathering(receiver))]
    for each, function in wanted:
        _receivers[each, function, sender] = None
        if is_on():
            each.connect(function, sender=sender)


def reconnect() -> None:
    """Connect or disconnect those receivers, after a test has changed the setting."""
    for signal, receiver, sender in _receivers:
        (signal.connect if is_on() else signal.disconnect)(receiver, sender=sender)
