"""Each notifier's queue of changed URLs, and the debounce that decides when it is sent.

An editor may save a page ten times in an hour, and a search engine should hear of it once. So a
change is not sent at once. The catalog adds it to the site's `UrlChange` rows, and each notifier's
`NotifierState.cursor` holds the id of the last row that it has sent. The rows after the cursor are
its queue, and sending them is a round.
"""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils.crypto import salted_hmac

from django_xmlsitemap.catalog.entries import removals
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.notifications import holdup
from django_xmlsitemap.features.notifications.models import NotifierState, Submission, UrlChange
from django_xmlsitemap.features.notifications.recording import made_for
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import Site

TIMING = {
    "QUIET": timedelta(minutes=30),
    "MAX_WAIT": timedelta(hours=6),
    "INTERVAL": timedelta(days=1),
}
# During a deploy, another process may know a notifier that this one does not.
_KEEP_REMOVED = timedelta(days=1)
# Digests are stored. Another salt would start every stopped notifier again.
_SALT = "django_xmlsitemap.notifiers.queue"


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
    """Return the queue of each configured notifier. A staging server has none."""
    if not settings.NOTIFIERS or settings.STAGING:
        return []
    states = {state.notifier: state for state in NotifierState.objects.filter(site__name=site.name)}
    found = []
    for name, options in settings.NOTIFIERS.items():
        state = reset_if_reconfigured(states.get(name) or NotifierState(notifier=name))
        count = 0
        if state.waiting_since:
            unsent = UrlChange.objects.filter(site_id=state.site_id, pk__gt=state.cursor)
            count = unsent.filter(made_for(site)).count()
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
                problem=state.problem or "".join(holdup(site, name)),
            )
        )
    return found


def options_digest(name: str) -> str:
    """Return a keyed hash of a notifier's options, which can be stored though they hold secrets."""
    text = json.dumps(settings.NOTIFIERS[name], sort_keys=True, default=str)
    return salted_hmac(_SALT, text, algorithm="sha256").hexdigest()


def reset_if_reconfigured(state: NotifierState) -> NotifierState:
    """Clear a state's failure if the notifier's options have changed since it happened.

    A refused KEY stops a notifier, and the digest of its options is stored with the failure. Once
    somebody corrects the KEY, the digest differs, and the notifier starts again by itself. The row
    is not saved.
    """
    if state.problem and state.options != options_digest(state.notifier):
        state.failures, state.stopped, state.problem, state.retry_at = 0, False, "", None
    return state


def due_at(state: NotifierState) -> datetime | None:
    """Return when the next round goes, or None if nothing waits or the notifier is stopped.

    A round is due once the site has had no change for QUIET, or once its oldest change has waited
    for MAX_WAIT, but never sooner than INTERVAL after the last round. With the defaults, edits at
    9:00 and 9:20 go together at 9:50. Had the edits gone on all day, they would go at 15:00. Had a
    round gone at 8:00, they would wait until 8:00 tomorrow. After a failure, only `retry_at`
    counts.
    """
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


def prune(budget: Budget) -> None:
    """Delete old submissions, removed notifiers, and the changes that nobody will send."""
    Submission.objects.filter(at__lt=now() - settings.KEEP_STATISTICS).delete()
    removed = NotifierState.objects.exclude(notifier__in=list(settings.NOTIFIERS))
    removed.filter(changed_at__lt=now() - _KEEP_REMOVED).delete()
    readers = NotifierState.objects.filter(site=OuterRef("site"), cursor__lt=OuterRef("pk"))
    UrlChange.objects.filter(~Exists(readers) | Q(at__lt=now() - removals.KEEP_UNSENT)).delete()
