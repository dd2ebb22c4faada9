"""What saving a rule's form would do."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_xmlsitemap.catalog.impact import Impact, impact_of
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.editors.confirmation import forecast
from django_xmlsitemap.models import Rule
from django_xmlsitemap.models.rules import HIDDEN


@dataclass
class Outcome:
    """An impact with its sentences. `is_idle` says that the rule would not do what it seems to."""

    impact: Impact
    sentences: list[tuple[str, list[str]]]
    is_idle: bool


def outcome(request: HttpRequest, rule: Rule) -> Outcome:
    """Compare a rule that a form has filled in with the stored one."""
    target = Target(*rule.natural_key())
    stored = Rule.objects.filter(pk=rule.pk, include__isnull=False).first() if rule.pk else None
    before = {Target(*stored.natural_key()): stored.choice} if stored else {}
    after = {} if rule.include is None else {target: rule.choice}
    if before == after:
        return _of_hints(request, target)
    impact = impact_of({**dict.fromkeys(before), **after})
    sentences = forecast(request, impact)
    if rule.choice == HIDDEN and impact.is_complete and not (impact.covered or impact.hides_widely):
        # A path is hidden even if no provider lists it.
        return Outcome(
            impact, [(_("The page will be hidden from search engines."), [])], is_idle=False
        )
    if rule.include and impact.winner and rule.kind == impact.winner.kind:
        advice = _(
            "Between rules of one kind, Exclude wins. "
            "To keep a page in, add a rule that applies to that page."
        )
        sentences.append((advice, []))
    is_idle = impact.is_complete and not (impact.changes_any or impact.hides_widely)
    return Outcome(impact, sentences, is_idle or bool(impact.winner))


def _of_hints(request: HttpRequest, target: Target) -> Outcome:
    """No URL comes or goes, so say how many the rule covers."""
    found = impact_of({target: True})
    if found.is_complete and not found.covered:
        return Outcome(Impact(), forecast(request, found), is_idle=True)
    if found.is_complete:
        text = ngettext(
            "The rule covers %(count)s URL.", "The rule covers %(count)s URLs.", found.covered
        )
    else:
        text = ngettext(
            "The rule covers at least %(count)s URL.",
            "The rule covers at least %(count)s URLs.",
            found.covered,
        )
    count = number_format(found.covered, force_grouping=True)
    return Outcome(Impact(), [(text % {"count": count}, [])], is_idle=False)
