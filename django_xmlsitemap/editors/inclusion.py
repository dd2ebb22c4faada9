"""Includes and excludes pages for an editor, and keeps what the editor sees current."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import OperationalError, transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_xmlsitemap.catalog import previews
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import (
    connection,
    in_transaction,
    short_busy_timeout,
)
from django_xmlsitemap.editors.rule_changes import change_rule, may_change_rules
from django_xmlsitemap.exceptions import ConfigurationError, NotReadyError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.sites import get_sites

MOST_AT_ONCE = 1_000
# How long a screen spends on waiting changes, in seconds.
_REFRESH_SECONDS = 0.5


def refresh() -> None:
    """Apply waiting changes for a moment, so that a screen shows current entries.

    An editor never waits for this. If another process has the catalog lock, the screen shows the
    entries as they are stored. Inside a transaction, as under ATOMIC_REQUESTS, it is put off until
    the commit, which still comes before a TemplateResponse is rendered.
    """
    if in_transaction():
        transaction.on_commit(refresh, using=connection().alias)
        return
    budget = Budget.for_request(_REFRESH_SECONDS, waits=False)
    with suppress(ConfigurationError, NotReadyError, OperationalError), short_busy_timeout():
        for site in busy_sites(get_sites(), JobKind.CHANGES):
            if not catch_up(site, budget, JobKind.CHANGES).ready:
                catch_up(site, budget)
            if budget.spent:
                break


def exclude(request: HttpRequest, targets: Collection[Target]) -> None:
    """Take pages or terms out of the sitemap."""
    for target in targets:
        change_rule(request, target, include=False)


def include(request: HttpRequest, targets: Collection[Target]) -> None:
    """Lift the targets' own exclusions.

    Only what a wider rule still excludes gets a rule that includes it. Otherwise a page that was
    unticked and ticked again would be immune to every later rule on its terms or its type.
    """
    if not may_change_rules(request):
        raise PermissionDenied
    # A term may be a page too, whose own rule would beat the term's.
    own = {*targets, *(replace(target, kind=Rule.Kind.PAGE) for target in targets)}
    exclusions = Rule.objects.filter(include=False)
    for rule in exclusions.filter(target__in=[target.target for target in targets]):
        if Target(rule.kind, rule.scope, rule.target) in own:
            change_rule(request, Target(*rule.natural_key()), include=None)
    if exclusions.exclude(kind=Rule.Kind.PAGE).exists():
        for target in previews.excluded(targets):
            change_rule(request, target, include=True)


def refuse_too_many(request: HttpRequest, rows: Collection[object]) -> bool:
    """Tell the editor if a selection is too large for one action, and return whether it is."""
    if len(rows) > MOST_AT_ONCE:
        message = _(
            "Nothing was changed: select at most %(most)d at once. "
            "For more, add a sitemap rule for a path, a term or a page type."
        )
        messages.error(request, message % {"most": MOST_AT_ONCE})
    return len(rows) > MOST_AT_ONCE


def act(request: HttpRequest, targets: Collection[Target], *, wanted: bool) -> None:
    """Include or exclude a selection from a list, and report it."""
    count = len(targets)
    if wanted:
        include(request, targets)
        message = ngettext(
            "%(count)d item is included in the sitemap while it is public.",
            "%(count)d items are included in the sitemap while they are public.",
            count,
        )
    else:
        exclude(request, targets)
        message = ngettext(
            "%(count)d item is excluded from the sitemap.",
            "%(count)d items are excluded from the sitemap.",
            count,
        )
    refresh()
    messages.success(request, message % {"count": count})
