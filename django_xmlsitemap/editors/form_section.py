"""The "Sitemap" section of any editing form: its fields, what it says, and its saving."""

from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import Model
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import NoReverseMatch, reverse
from django.utils.html import escape
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.entries.hints import HintCalculator
from django_xmlsitemap.catalog.entries.rulebook import rule_decisions
from django_xmlsitemap.catalog.explanations import describe
from django_xmlsitemap.editors import inclusion
from django_xmlsitemap.editors.rule_changes import change_rule, may_ask
from django_xmlsitemap.editors.subjects import Subjects
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Entry, Rule, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.models.rules import CHANGEFREQ_CHOICES
from django_xmlsitemap.protocol.fields import format_priority
from django_xmlsitemap.sites import get_sites

FIELDS = INCLUDE, CHANGEFREQ, PRIORITY = "sitemap_include", "sitemap_changefreq", "sitemap_priority"
_MOST_SHOWN = 5


def why_url(request: HttpRequest, url: str) -> str:
    """Return the link to "Why is this URL in or out?", if the user can follow it."""
    if url and may_ask(request):
        # A project's own admin site may not have the page.
        with suppress(NoReverseMatch):
            return f"{reverse('admin:xmlsitemap_why')}?{urlencode({'url': url})}"
    return ""


class SitemapSection:
    """The section for one row of `model`, or for a new one.

    Add `fields()` to a form, show `summary()` beside them, and call `save()` after the row's save.
    """

    def __init__(self, model: type[Model], obj: Model | None = None) -> None:
        self.subjects = Subjects(model)
        self.obj = obj
        self.target = None if obj is None or obj._state.adding else self.subjects.target(obj)

    @cached_property
    def rule(self) -> Rule:
        """The row's own rule, or an empty one."""
        return (self.target and self.target.rule()) or Rule()

    @cached_property
    def entries(self) -> list[Entry]:
        """The row's entries, listed ones first. Former URLs count only when there is no other."""
        found = self.subjects.entries([self.target]).get(self.target, []) if self.target else []
        return [entry for entry in found if entry.state != State.GONE] or found[:1]

    @property
    def included(self) -> bool:
        """Whether the rules let the row in, public or not."""
        if self.entries and self.entries[0].state == State.EXCLUDED:
            return False
        return self.rule.include is not False

    def fields(self) -> dict[str, forms.Field]:
        """Return the three fields, with their initial values."""
        # A value is saved only if it differs from the one that was on the editor's screen. So an
        # old tab undoes nobody's rule, and a POST without the section does not untick the box.
        common: dict[str, Any] = {"required": False, "show_hidden_initial": True}
        if self.subjects.are_terms:
            reach = _("Covers its own page and every page that is filed under it.")
        else:
            reach = _("Untick to leave this page out. A page that is not public is never listed.")
        return {
            INCLUDE: forms.BooleanField(
                label=_("Include in the sitemap"), initial=self.included, help_text=reach, **common
            ),
            CHANGEFREQ: forms.ChoiceField(
                label=_("Frequency"),
                choices=[("", _("Automatic")), *CHANGEFREQ_CHOICES],
                initial=self.rule.changefreq,
                help_text=self._automatic("changefreq"),
                **common,
            ),
            PRIORITY: forms.FloatField(
                label=_("Priority"),
                min_value=0,
                max_value=1,
                initial=self.rule.priority,
                widget=forms.NumberInput({"placeholder": _("Automatic")}),
                help_text=self._automatic("priority") or _("From 0.0 to 1.0."),
                **common,
            ),
        }

    def _automatic(self, name: str) -> str:
        """Return, as HTML, the value that an empty field stands for and the reason for it."""
        if not self.entries or self.entries[0].state not in (State.LISTED, State.EXCLUDED):
            return ""
        entry = self.entries[0]
        rule_id, value = rule_decisions(entry.applied_rules).get(name, (None, None))
        context: dict[str, Any] = {"entry": entry, "name": name, "now": now()}
        if rule_id not in (None, self.rule.pk):
            context["rule"] = Rule.objects.filter(pk=rule_id).first()
        elif (value := getattr(entry, f"own_{name}")) not in (None, ""):
            context["provider"] = entry.section.provider
        else:
            try:
                value = getattr(
                    HintCalculator(entry.section, context["now"]).automatic(entry), name
                )
            except ProviderError as error:
                return escape(_("The automatic value is unknown. %s") % error)
            context["latest"] = entry.source_number in entry.section.latest
        context["value"] = hint_text(name, value)
        return render_to_string("xmlsitemap/admin/automatic.html", context).strip()

    def summary(self, request: HttpRequest, *, read_only: bool = False) -> str:
        """Return HTML that says whether the row is listed, and why; the values too if read-only."""
        urls = []
        for entry in self.entries[:_MOST_SHOWN]:
            if site := get_sites().get(entry.section.site.name):
                answer = describe(entry, site, entry.section.site)
                urls.append((answer, why_url(request, answer.url)))
        context = {
            "section": self,
            "urls": urls,
            "own_link": "" if urls else why_url(request, self._address()),
            "more": len(self.entries[_MOST_SHOWN:]),
            "values": read_only and self._values(),
        }
        return render_to_string("xmlsitemap/admin/summary.html", context)

    def _address(self) -> str:
        # A term or a draft may have no page, and its model may say so by raising.
        with suppress(Exception):
            return str(self.obj.get_absolute_url()) if self.target else ""  # type: ignore[union-attr]
        return ""

    def _values(self) -> list[tuple[str, str]]:
        values = [(_("Include in the sitemap"), _("Yes") if self.included else _("No"))]
        for name, label in (("changefreq", _("Frequency")), ("priority", _("Priority"))):
            own = hint_text(name, getattr(self.rule, name))
            values.append((label, own or self._automatic(name) or _("Automatic")))
        return values

    def save(self, request: HttpRequest, form: forms.BaseForm, obj: Model) -> None:
        """Store what the editor changed in a valid form. An untouched section stores nothing."""
        changed = set(form.changed_data)
        if self.target is None and form.add_initial_prefix(INCLUDE) in form.data:
            changed = set(FIELDS)  # "Save as new" shows the original's values.
        values = {name: form.cleaned_data[name] for name in FIELDS if name in changed}
        target = self.subjects.target(obj)
        wanted = values.pop(INCLUDE, None)
        hints = {name.removeprefix("sitemap_"): value for name, value in values.items()}
        if wanted is False:
            hints["include"] = False
        if hints:
            change_rule(request, target, **hints)
        if wanted and self.target:
            inclusion.include(request, [target])


def hint_text(name: str, value: Any) -> str:
    """Return a `changefreq` or a `priority` as editors read it."""
    if value in (None, ""):
        return ""
    return format_priority(value) if name == "priority" else str(dict(CHANGEFREQ_CHOICES)[value])
