"""Asks before a list action does more than an editor may expect."""

from collections.abc import Collection, Sequence
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_xmlsitemap.catalog.impact import impact_of
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.editors import confirmation, inclusion
from django_xmlsitemap.editors.rule_names import name_rules
from django_xmlsitemap.models import Rule

_EXAMPLES = 5
Lines = list[tuple[str, list[str]]]


def answered(request: HttpRequest, wanted: bool | None) -> bool | None:
    """Return the editor's choice, which may have become "Back to automatic" on being asked."""
    return None if request.POST.get(confirmation.CONFIRMED) == "automatic" else wanted


def question(
    request: HttpRequest,
    targets: Collection[Target],
    wanted: bool | None,
    context: dict[str, Any],
    also: Sequence[str] = (),
) -> TemplateResponse | None:
    """Return the page that asks before `inclusion.choose`, if there is anything to ask.

    `also` are URLs that were not selected, but share a page with one that was.
    """
    if confirmation.CONFIRMED in request.POST:
        return None
    lines = _overruled(request, targets) if wanted else []
    is_blocked = bool(lines)
    if also:
        text = ngettext(
            "This covers whole pages, and with them %(count)d URL that you did not select.",
            "This covers whole pages, and with them %(count)d URLs that you did not select.",
            len(also),
        )
        lines.append((text % {"count": len(also)}, [*map(uri_to_iri, also[:_EXAMPLES])]))
    if not wanted:
        changes = dict.fromkeys(targets, wanted)
        # To exclude a page leaves its own hiding as it is, but lifts a wider rule's.
        for rule in inclusion.own_rules(targets) if wanted is False else ():
            if rule.noindex:
                changes.pop(Target(*rule.natural_key()), None)
        impact = impact_of(changes)
        if not (lines or (wanted is False and impact.unhiding)):
            return confirmation.ask_first(request, impact, context)
        lines = confirmation.forecast(request, impact) + lines
    if not lines:
        return None
    own = {
        "title": _("Overrule a wider rule?") if is_blocked else _("Change these URLs too?"),
        "forecast": lines,
        "is_blocked": is_blocked,
    }
    return confirmation.asking(request, "admin/xmlsitemap/question.html", context | own)


def _overruled(request: HttpRequest, targets: Collection[Target]) -> Lines:
    by_rule: dict[int, list[str]] = {}
    for url in inclusion.blocked(targets).values():
        if url.excluded_by:
            by_rule.setdefault(url.excluded_by, []).append(uri_to_iri(url.url))
    rules = Rule.objects.in_bulk(by_rule)
    name_rules(admin.site, request, rules.values())
    lines = []
    for pk, rule in rules.items():
        text = ngettext(
            "The rule “%(rule)s” excludes %(count)d of these pages, now or once it is public.",
            "The rule “%(rule)s” excludes %(count)d of these pages, now or once they are public.",
            count := len(by_rule[pk]),
        )
        examples = [url for url in by_rule[pk] if url][:_EXAMPLES]
        lines.append((text % {"rule": rule, "count": count}, examples))
    return lines
