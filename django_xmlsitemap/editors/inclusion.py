"""Includes and excludes pages for an editor, and keeps what the editor sees current."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import OperationalError, ProgrammingError, transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.catalog.standing import Forecast, forecast
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import (
    connection,
    in_transaction,
    short_busy_timeout,
)
from django_xmlsitemap.editors.permissions import may_change_rules
from django_xmlsitemap.editors.rule_changes import change_rule
from django_xmlsitemap.exceptions import ConfigurationError, NotReadyError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.models.rules import HIDDEN, Choice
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
        with suppress(transaction.TransactionManagementError):  # It is managed by hand.
            transaction.on_commit(refresh, using=connection().alias)
        return
    budget = Budget.for_request(_REFRESH_SECONDS, waits=False)
    # Before `migrate` has run, a table or a column may be missing.
    obstacles = (ConfigurationError, NotReadyError, OperationalError, ProgrammingError)
    with suppress(*obstacles), short_busy_timeout():
        for site in busy_sites(get_sites(), JobKind.CHANGES):
            if not catch_up(site, budget, JobKind.CHANGES).ready:
                catch_up(site, budget)
            if budget.spent:
                break


def own_rules(targets: Collection[Target]) -> dict[Rule, Target]:
    """Return the targets' own rules that include or exclude them, on any site."""
    # A term may be a page too, whose own rule would beat the term's.
    owners = {replace(t, kind=Rule.Kind.PAGE): t for t in targets} | {t: t for t in targets}
    rules = Rule.objects.filter(target__in=[t.target for t in targets], include__isnull=False)
    return {
        rule: owner
        for rule in rules
        if (owner := owners.get(key := Target(*rule.natural_key())))
        or (owner := owners.get(replace(key, site="")))
    }


def blocked(targets: Collection[Target]) -> dict[Target, Forecast]:
    """Return the pages that a wider rule would keep out without their own exclusion, drafts too.

    A page that has an exclusion to lift is not among them if that brings back any of its URLs.
    Otherwise, to untick and tick a listing would overrule the exclusion of its third page.
    """
    if not Rule.objects.filter(include=False).exclude(kind=Rule.Kind.PAGE).exists():
        return {}
    own = {rule.pk: owner for rule, owner in own_rules(targets).items() if not rule.include}
    pages = [target for target in targets if target.kind == Rule.Kind.PAGE]
    found, lifted = {}, set(own.values())
    for scope in {target.scope for target in pages}:
        by_key = {target.target: target for target in pages if target.scope == scope}
        for key, urls in forecast(scope, by_key, without=own).items():
            out = [url for url in urls if url.excluded_by or url.error]
            if out and (len(out) == len(urls) or by_key[key] not in lifted):
                found[by_key[key]] = out[0]
    return found


def choose(request: HttpRequest, targets: Collection[Target], wanted: bool | None) -> set[Target]:
    """Include or exclude some targets, or with None leave them to the wider rules.

    To include is to lift a target's own exclusion. Only a page that is `blocked` gets a rule that
    includes it. Otherwise one that was unticked and ticked again would be immune to every later
    rule on its terms or its type. Return the targets whose rules changed.
    """
    if not may_change_rules(request):
        raise PermissionDenied
    own = own_rules(targets)
    stored = {Target(*rule.natural_key()): rule.include for rule in own}
    # For each rule to write: its new value, and whose it is.
    changes: dict[Target, tuple[bool | None, Target]] = {}
    if wanted is False:
        changes = {target: (False, target) for target in targets}
    else:
        for rule, owner in own.items():
            if wanted is None or not rule.include:
                changes[Target(*rule.natural_key())] = (None, owner)
        changes |= {target: (True, target) for target in (blocked(targets) if wanted else ())}
    changed = set()
    for target, (value, owner) in changes.items():
        if stored.get(target) is not value:
            change_rule(request, target, include=value)
            changed.add(owner)
    return changed


def refuse_too_many(request: HttpRequest, rows: Collection[object]) -> bool:
    """Tell the editor if a selection is too large for one action, and return whether it is."""
    if len(rows) > MOST_AT_ONCE:
        message = _(
            "Nothing was changed: select at most %(most)d at once. "
            "For more, add a sitemap rule for a path, a tag or a page type."
        )
        messages.error(request, message % {"most": MOST_AT_ONCE})
    return len(rows) > MOST_AT_ONCE


def act(request: HttpRequest, targets: Collection[Target], *, wanted: bool | None) -> set[Target]:
    """Do what `choose` does for a selection from a list, and report it."""
    changed = choose(request, targets, wanted)
    refresh()
    are_terms = all(target.kind == Rule.Kind.TERM for target in targets)
    message = _report(len(targets), wanted=wanted, are_terms=are_terms)
    messages.success(request, message % {"count": len(targets)})
    return changed


def _report(count: int, *, wanted: bool | None, are_terms: bool) -> str:
    if wanted is None:
        return ngettext(
            "%(count)d item is back to automatic: the wider rules decide on it.",
            "%(count)d items are back to automatic: the wider rules decide on them.",
            count,
        )
    if wanted and are_terms:
        return ngettext(
            "%(count)d item no longer keeps its pages out of the sitemap.",
            "%(count)d items no longer keep their pages out of the sitemap.",
            count,
        )
    if wanted:
        return ngettext(
            "%(count)d item is included in the sitemap while it is public.",
            "%(count)d items are included in the sitemap while they are public.",
            count,
        )
    return ngettext(
        "%(count)d item is excluded from the sitemap.",
        "%(count)d items are excluded from the sitemap.",
        count,
    )


def history_text(wanted: Choice) -> str:
    """Return what a page's own history says of a choice."""
    if wanted is None:
        return _("Left to the wider rules of the sitemap.")
    if wanted == HIDDEN:
        return _("Hidden from search engines.")
    return _("Included in the sitemap.") if wanted else _("Excluded from the sitemap.")
