"""The one job: read each sitemap's standing once a day, and spend the inspections."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import repeat

from django.db import DatabaseError

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.leases import LeaseLock, is_taken, mark
from django_xmlsitemap.features.notifications.queue import options_digest
from django_xmlsitemap.features.notifications.retries import lease_for, next_retry_at
from django_xmlsitemap.features.search_console import allowance, choice, client, options, store
from django_xmlsitemap.features.search_console.models import ReadBackState, SitemapReport
from django_xmlsitemap.features.search_console.notifier import SearchConsole
from django_xmlsitemap.models import Entry, SiteMap
from django_xmlsitemap.models.base import now
from django_xmlsitemap.outbound import http
from django_xmlsitemap.outbound.errors import DebugError, RefusedError, TemporaryError
from django_xmlsitemap.providers.errors import raise_if_interrupted
from django_xmlsitemap.sites import Site, get_sites

logger = logging.getLogger("django_xmlsitemap")

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_FIRST_RETRY = timedelta(minutes=10)
_FAILURES_FOR_A_PAGE = 3

Chooser = Callable[[Site, ReadBackState], Iterator[Entry]]


def read_back(budget: Budget) -> None:
    """Do what is due. A property that another process is working on is left to it."""
    if (notifier := options.notifier()) is None or any(notifier.check()):
        return
    properties: dict[str, list[Site]] = {}
    for site in get_sites():
        properties.setdefault(notifier.property_for(site), []).append(site)
    for name in choice.in_turns([name] for name in properties):
        if budget.spent:
            break
        left = allowance.Allowance(name, notifier.inspections_per_day)
        with lease_for(f"read back {left.key}", notifier.options) as lease, suppress(_PauseError):
            if lease:
                _Visit(notifier, properties[name], left, lease, budget).run()


class _PauseError(Exception):
    """Nothing more can be done for this property until a later run."""


class _Visit:
    """One run's work on one property. `states` has the sites that can be asked about."""

    def __init__(
        self,
        notifier: SearchConsole,
        sites: list[Site],
        left: allowance.Allowance,
        lease: LeaseLock,
        budget: Budget,
    ) -> None:
        self.notifier, self.allowance, self.lease, self.budget = notifier, left, lease, budget
        self.digest = options_digest(notifier.name)
        self.states: dict[Site, ReadBackState] = {}
        for site in sites:
            ready = SiteMap.objects.filter(name=site.name, ready=True)
            for pk in ready.values_list("pk", flat=True):
                state, _ = ReadBackState.objects.get_or_create(
                    site_id=pk, defaults={"started_at": now()}
                )
                self.states[site] = state

    def run(self) -> None:
        for site, state in list(self.states.items()):
            self._prune(state)
            if state.problem and state.options != self.digest:
                self._clear(state)
            if state.retry_at and state.retry_at > now():
                del self.states[site]
        for site, state in list(self.states.items()):
            if _reports_are_due(state):
                self._go_on()
                with self._calling(site):
                    store.keep_reports(state, client.sitemaps(self.notifier, site))
        self._inspect(choice.asked)
        # Looking for pages costs queries, and they are days in coming.
        if self.states and not is_taken(rest := f"pages chosen {self.allowance.key}"):
            for chooser in (choice.changed, choice.unsettled, choice.drawn):
                self._inspect(chooser)
            mark(rest, _HOUR)

    def _prune(self, state: ReadBackState) -> None:
        if not is_taken(name := f"verdicts pruned {state.site_id}"):
            self._go_on()
            store.prune(state)
            allowance.prune()
            mark(name, _DAY)

    def _inspect(self, chooser: Chooser) -> None:
        """Inspect one kind of page, the sites taking turns, while the allowance lasts."""
        for_editor, is_draw = chooser is choice.asked, chooser is choice.drawn
        if self.allowance.left(for_editor=for_editor) <= 0:
            return
        pages = (zip(repeat(site), chooser(site, state)) for site, state in self.states.items())
        for site, entry in choice.in_turns(pages):
            if site not in self.states or (is_draw and store.add_to_sample(entry)):
                continue
            self._go_on()
            if not self.allowance.take(site, for_editor=for_editor):
                return
            with self._calling(site):
                self._ask(site, entry)
                if is_draw:
                    store.add_to_sample(entry)

    def _ask(self, site: Site, entry: Entry) -> None:
        state = self.states[site]
        try:
            answer = client.inspect(self.notifier, site, entry.path)
        except RefusedError as error:
            if error.status != 400:
                raise
            logger.warning("Google would not inspect %s%s. %s", site.origin, entry.path, error)
            answer = None
        except TemporaryError as error:
            # The fault may lie with this page, which must not hold up the others for ever.
            if error.status == 500 and state.failures >= _FAILURES_FOR_A_PAGE:
                store.keep_verdict(state, entry, None)
            raise
        store.keep_verdict(state, entry, answer)

    def _go_on(self) -> None:
        if self.budget.spent or self.allowance.is_too_fast or not self.lease.renew():
            raise _PauseError

    @contextmanager
    def _calling(self, site: Site) -> Iterator[None]:
        """Note how a call went. An outage or a spent quota pauses all of the property's sites."""
        try:
            yield
        except DatabaseError:
            raise
        except TemporaryError as error:
            for state in self.states.values():
                self._fail(state, error)
            raise _PauseError from None
        except Exception as error:  # noqa: BLE001 - the run's other work must go on.
            raise_if_interrupted(error)
            self._fail(self.states.pop(site), error)
        else:
            self._clear(self.states[site])

    def _fail(self, state: ReadBackState, error: Exception) -> None:
        is_known = isinstance(error, TemporaryError | RefusedError)
        text = str(error) if is_known else f"The call raised {error!r}."
        asked = error.retry_after if isinstance(error, TemporaryError) else None
        state.problem = http.excerpt(text, self.notifier.secrets(), 1_000)
        state.is_refused, state.options = not isinstance(error, TemporaryError), self.digest
        state.retry_at = next_retry_at(_FIRST_RETRY, state.failures, asked)
        state.failures += not isinstance(error, DebugError)
        state.save()
        logger.warning("Reading from Search Console failed, and will be retried. %s", state.problem)

    def _clear(self, state: ReadBackState) -> None:
        if state.problem:
            state.problem, state.is_refused, state.failures, state.retry_at = "", False, 0, None
            state.save()


def _reports_are_due(state: ReadBackState) -> bool:
    """Once a day; but each hour while Google does not know the index."""
    if state.read_at is None or state.read_at <= now() - _DAY:
        return True
    if state.problem or state.read_at > now() - _HOUR:
        return False
    return not SitemapReport.objects.filter(site=state.site_id, is_index=True).exists()
