"""Audits in the background: those that a project schedules, and those that editors ask for."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import among
from django_xmlsitemap.db.leases import LeaseLock
from django_xmlsitemap.features.audit import queue, runner
from django_xmlsitemap.features.audit.models import Audit, Finding, QueuedAudit
from django_xmlsitemap.features.audit.options import Options
from django_xmlsitemap.providers.errors import raise_if_passing
from django_xmlsitemap.sites import Site, get_sites

# In seconds. Cron's other work may be waiting behind it.
MAX_TIME = 600
# The findings that a task checks between two looks at its budget.
_CHECKS_AT_ONCE = 100


def audit(budget: Budget, **options: Any) -> None:
    """Audit the sites, for the report in the admin. The keywords are `xmlsitemap_audit`'s.

    What does not fit in the budget is left in the queue, and `run_queued` goes on with it.
    """
    sites = runner.sites_to_audit(Options(**options))
    queue.queue_with_options(sites, options)
    _serve(sites, budget)


def run_queued(budget: Budget) -> None:
    """Do what has been asked for. Sites that another process is auditing are left to it."""
    names = {*QueuedAudit.objects.values_list("site", flat=True)}
    waiting = Finding.objects.filter(is_queued=True)
    names.update(waiting.values_list("audit__site__name", flat=True).distinct())
    _serve(filter(None, map(get_sites().get, sorted(names))), budget)


def _serve(sites: Iterable[Site], budget: Budget) -> None:
    for site in sites:
        seconds = min(budget.left, Options.max_time) + MAX_TIME
        with LeaseLock(f"audit {site.name}", seconds) as lease:
            if lease:
                _run(site, budget)
        if budget.spent:
            break


def _run(site: Site, budget: Budget) -> None:
    # A server that cannot reach its own public address was last audited with --origin.
    last = Audit.objects.filter(site__name=site.name).first()
    for_editors = Options(origin=(last and last.origin) or None, max_time=MAX_TIME)
    queued = Finding.objects.filter(audit=last, is_queued=True).order_by("pk")
    while findings := list(queued[: _CHECKS_AT_ONCE if budget.left < math.inf else None]):
        unqueue = partial(
            queued.filter(among("pk", [f.pk for f in findings])).update, is_queued=False
        )
        with _dropping_on_error(unqueue):
            runner.check_again(site, findings, for_editors)
        unqueue()
        if budget.spent:
            return
    if wish := QueuedAudit.objects.filter(site=site.name).first():
        # If an editor asks for more meanwhile, the audit starts again.
        row = QueuedAudit.objects.filter(pk=wish.pk, discover=wish.discover)
        with _dropping_on_error(row.delete):
            options = for_editors if wish.options is None else Options(**wish.options)
            options = replace(options, discover=wish.discover)
            kept = bytes(wish.progress or b"")
            if runner.audit_in_part(
                site, options, budget, kept, lambda new: row.update(progress=new)
            ):
                row.delete()


@contextmanager
def _dropping_on_error(drop: Callable[[], object]) -> Iterator[None]:
    """Forget a wish that raises, or every run would fail on it. A time limit is not its fault."""
    try:
        yield
    except Exception as error:
        raise_if_passing(error)
        drop()
        raise
