"""Includes and excludes pages for an editor, and keeps what the editor sees current."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.db.locks import Budget, connection, savepoint
from django_xmlsitemap.editors.rule_changes import change_rule, may_change_rules
from django_xmlsitemap.exceptions import ConfigurationError, NotReadyError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.sites import get_sites

MOST_AT_ONCE = 1_000
# How long a screen that only shows entries spends on waiting changes, in seconds.
_GLANCE = 0.5
# Returns the targets, of those being included, that have an excluded entry now.
StillExcluded = Callable[[], Iterable[Target]]


def refresh(*, briefly: bool = False) -> None:
    """Apply waiting changes within a request's budget. If that fails, the entries are older."""
    budget = Budget.for_request()
    if briefly:
        budget = Budget(min(budget.seconds, _GLANCE), is_request=True)
    with (
        suppress(ConfigurationError, NotReadyError, OperationalError),
        savepoint(connection().alias),
    ):
        for site in busy_sites(get_sites(), JobKind.CHANGES):
            if not catch_up(site, budget, JobKind.CHANGES).ready:
                catch_up(site, budget)
            if budget.spent:
                break


def exclude(request: HttpRequest, targets: Collection[Target]) -> None:
    """Take pages or terms out of the sitemap."""
    for target in targets:
        change_rule(request, target, include=False)


def include(request: HttpRequest, targets: Collection[Target], excluded: StillExcluded) -> None:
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
        refresh()
        for target in set(excluded()):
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


def act(
    request: HttpRequest, targets: Collection[Target], excluded: StillExcluded, *, wanted: bool
) -> None:
    """Include or exclude a selection from a list, and report it."""
    count = len(targets)
    if wanted:
        include(request, targets, excluded)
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
