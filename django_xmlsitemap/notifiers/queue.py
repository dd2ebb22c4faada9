"""The debounce: what is waiting, and when it will go."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils.crypto import salted_hmac

from django_xmlsitemap.catalog import hubs
from django_xmlsitemap.conf import settings
from django_xmlsitemap.models import NotifierState, Submission, Subscription, Undelivered, UrlChange
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.sites import Site

TIMING = {
    "QUIET": timedelta(minutes=30),
    "MAX_WAIT": timedelta(hours=6),
    "INTERVAL": timedelta(days=1),
}
# During a deploy, another process may know a notifier that this one does not.
_KEEP_REMOVED = timedelta(days=1)
_KEEP_UNSENT = timedelta(days=365)


@dataclass(frozen=True, kw_only=True)
class Waiting:
    """One notifier's queue on one site. `due_at` is None when it is empty or stopped."""

    notifier: str
    backend: str
    url_count: int
    due_at: datetime | None
    last_sent_at: datetime | None
    failures: int
    stopped: bool
    problem: str


def waiting(site: Site) -> list[Waiting]:
    """Return the queue of each configured notifier."""
    if not settings.NOTIFIERS:
        return []
    states = {state.notifier: state for state in NotifierState.objects.filter(site__name=site.name)}
    found = []
    for name, options in settings.NOTIFIERS.items():
        state = reset_if_reconfigured(states.get(name) or NotifierState(notifier=name))
        count = 0
        if state.waiting_since:
            count = UrlChange.objects.filter(site_id=state.site_id, pk__gt=state.cursor).count()
        backend = options.get("BACKEND", "")
        found.append(
            Waiting(
                notifier=name,
                backend=str(getattr(backend, "__name__", backend)).rpartition(".")[2],
                url_count=count,
                due_at=due_at(state) if count else None,
                last_sent_at=state.last_sent_at,
                failures=state.failures,
                stopped=state.stopped,
                problem=state.problem or (_undelivered(site) if name == hubs.built_in() else ""),
            )
        )
    return found


def _undelivered(site: Site) -> str:
    """Name the built-in hub's subscribers that are failing, if any are."""
    failing = Subscription.objects.filter(
        Exists(Undelivered.objects.filter(subscription=OuterRef("pk"))),
        site__name=site.name,
        failures__gt=0,
        expires_at__gt=now(),
    )
    origins = {locations.split(url)[0] for url in failing.values_list("callback", flat=True)}
    if not origins:
        return ""
    return f"Deliveries to {', '.join(sorted(origins))} failed, and will be tried again."


def options_digest(name: str) -> str:
    """Return what tells one set of a notifier's options from another, and reveals none."""
    text = json.dumps(settings.NOTIFIERS[name], sort_keys=True, default=str)
    return salted_hmac(__name__, text, algorithm="sha256").hexdigest()


def reset_if_reconfigured(state: NotifierState) -> NotifierState:
    """Forget, in memory, the trouble that other options had."""
    if state.problem and state.options != options_digest(state.notifier):
        state.failures, state.stopped, state.problem, state.retry_at = 0, False, "", None
    return state


def due_at(state: NotifierState) -> datetime | None:
    """Return when the next round goes, or None if nothing waits or the notifier is stopped."""
    if state.waiting_since is None or state.stopped:
        return None
    if state.retry_at:
        return state.retry_at
    timing = TIMING | settings.NOTIFIERS[state.notifier]
    due: datetime = min(
        (state.changed_at or state.waiting_since) + timing["QUIET"],
        state.waiting_since + timing["MAX_WAIT"],
    )
    if state.last_sent_at:
        due = max(due, state.last_sent_at + timing["INTERVAL"])
    return due


def prune() -> None:
    """Delete old submissions, removed notifiers, and the changes that nobody will send."""
    Submission.objects.filter(at__lt=now() - settings.KEEP_STATISTICS).delete()
    removed = NotifierState.objects.exclude(notifier__in=list(settings.NOTIFIERS))
    removed.filter(changed_at__lt=now() - _KEEP_REMOVED).delete()
    readers = NotifierState.objects.filter(site=OuterRef("site"), cursor__lt=OuterRef("pk"))
    UrlChange.objects.filter(~Exists(readers) | Q(at__lt=now() - _KEEP_UNSENT)).delete()
