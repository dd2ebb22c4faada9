"""A round: what one notifier has to send for one site, and the record of how it went."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol

from django.db.models import Max

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.leases import LeaseLock
from django_xmlsitemap.features.notifications.models import NotifierState, Submission, UrlChange
from django_xmlsitemap.features.notifications.recording import made_for
from django_xmlsitemap.models.base import now
from django_xmlsitemap.outbound import http
from django_xmlsitemap.sites import Site

_PAGE = 2_000


class _Sender(Protocol):
    """What a round needs of its notifier."""

    options: dict[str, Any]

    def secrets(self) -> list[str]: ...


class RoundInterruptedError(Exception):
    """The time is up, or another worker has taken over. The round goes on from its last batch."""


@dataclass(frozen=True, slots=True)
class Change:
    """An absolute URL, and what last happened to it: "added", "changed" or "removed"."""

    url: str
    action: str
    at: datetime
    id: int = field(repr=False)


class Round:
    """A site's unsent changes, each URL once. Changes that come meanwhile wait for the next.

    The round's `end` is fixed when it is made, so a site that keeps changing cannot keep it going.
    `batches()` moves the stored cursor after each batch: if the third of five fails, the next
    attempt starts with the third. A crash between a request and that write sends one batch twice,
    and loses none.
    """

    def __init__(
        self, notifier: _Sender, site: Site, state: NotifierState, lease: LeaseLock, budget: Budget
    ) -> None:
        self.site = site
        self.last_sent_at = state.last_sent_at
        # How many attempts in a row have failed.
        self.failures = state.failures
        self.submissions: list[Submission] = []
        # For the package's own backends. Others have `stop_if_late`.
        self.budget = budget
        self._notifier, self._state, self._lease = notifier, state, lease
        unsent = UrlChange.objects.filter(site_id=state.site_id, pk__gt=state.cursor)
        self.end: int = unsent.aggregate(id=Max("pk"))["id"] or state.cursor
        self._rows = unsent.filter(made_for(site), pk__lte=self.end)
        self._batch_size: int | None = None

    @cached_property
    def url_count(self) -> int:
        """How many URLs have changed."""
        return self._rows.count()

    def stop_if_late(self) -> None:
        """End this attempt if the caller's time is up. `send` is called again in the next run."""
        if self.budget.spent:
            raise RoundInterruptedError

    def changes(self) -> Iterator[Change]:
        """Yield every change, oldest first, keeping no progress."""
        for page in self._pages(_PAGE):
            yield from page

    def batches(self, size: int) -> Iterator[list[Change]]:
        """Yield the changes in lists. A list counts as sent once the next is asked for."""
        for number, batch in enumerate(self._pages(size)):
            if number:
                self.stop_if_late()
            if not self._lease.renew():
                raise RoundInterruptedError
            self._batch_size = len(batch)
            yield batch
            self._batch_size = None
            self._state.cursor, self._state.failures = batch[-1].id, 0
            behind = NotifierState.objects.filter(pk=self._state.pk, cursor__lt=batch[-1].id)
            behind.update(cursor=batch[-1].id, failures=0, retry_at=now())

    def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        url_count: int | None = None,
    ) -> http.Answer:
        """Make a request with the notifier's timeout, and record its answer."""
        timeout = self._notifier.options.get("TIMEOUT", http.TIMEOUT)
        secrets = self._notifier.secrets()
        answer = http.request(
            method, url, headers=headers, body=body, timeout=timeout, secrets=secrets
        )
        self.record(answer.status, answer.text, succeeded=answer.ok, url_count=url_count)
        return answer

    def record(
        self, status: int | None, answer: str, *, succeeded: bool, url_count: int | None = None
    ) -> None:
        """Record a submission. By default it is of the current batch, or else of all the URLs."""
        if url_count is None:
            url_count = self._batch_size or self.url_count
        submission = Submission.objects.create(
            site_id=self._state.site_id,
            notifier=self._state.notifier,
            at=now(),
            url_count=url_count,
            status=status,
            succeeded=succeeded,
            answer=http.excerpt(answer, self._notifier.secrets()),
        )
        self.submissions.append(submission)
        if not self._lease.renew():
            raise RoundInterruptedError

    def _pages(self, size: int) -> Iterator[list[Change]]:
        rows = self._rows.order_by("pk").values_list("path", "action", "at", "pk")
        after = 0
        while page := list(rows.filter(pk__gt=after)[:size]):
            yield [Change(self.site.origin + path, action, at, pk) for path, action, at, pk in page]
            after = page[-1][-1]
