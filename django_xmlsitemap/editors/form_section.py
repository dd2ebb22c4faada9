"""The "Sitemap" section of any editing form: its fields, what it says, and its saving."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin import AdminSite
from django.db.models import Model
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.entries.rulebook import rule_decisions
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.catalog.standing import Forecast, Standing, forecast
from django_xmlsitemap.catalog.standing.hiding import can_hide
from django_xmlsitemap.editors import answers, hiding, inclusion
from django_xmlsitemap.editors.automatic import automatic_text, hint_text
from django_xmlsitemap.editors.rule_changes import change_rule
from django_xmlsitemap.editors.rule_names import name_rules
from django_xmlsitemap.editors.subjects import Subjects
from django_xmlsitemap.models import Rule
from django_xmlsitemap.models.rules import CHANGEFREQ_CHOICES, HIDDEN, Choice, choice_values

FIELDS = INCLUDE, CHANGEFREQ, PRIORITY = "sitemap_include", "sitemap_changefreq", "sitemap_priority"
# Only where there is a rule that includes the row.
AUTOMATIC = "sitemap_automatic"
# Only once the editor has chosen to hide a term, and with it all its pages.
CONFIRM = "sitemap_confirm"


class SitemapSection:
    """The section for one row of `model`, or for a new one.

    Add `fields()` to a form, show `summary()` beside them, and call `save()` after the row's save.
    """

    def __init__(
        self,
        request: HttpRequest,
        model: type[Model],
        obj: Model | None = None,
        site: AdminSite = admin.site,
    ) -> None:
        self.request, self.site, self.obj = request, site, obj
        self.subjects = Subjects(model)
        self.can_hide = can_hide()
        self.target = None if obj is None or obj._state.adding else self.subjects.target(obj)

    @cached_property
    def rule(self) -> Rule:
        """The row's own rule, or an empty one."""
        return (self.target and self.target.rule()) or Rule()

    @cached_property
    def standings(self) -> list[Standing]:
        """Where the row's URLs stand, listed ones first."""
        return self.subjects.standings([self.obj])[self.target] if self.obj and self.target else []

    @property
    def included(self) -> bool:
        """Whether the rules let the row in, public or not. A term's box is about its pages."""
        if self.target and self.subjects.are_terms:
            return self.target.target not in self.subjects.excluded_terms()
        is_out = self.standings and all(standing.excluded for standing in self.standings)
        return not is_out and self.rule.include is not False

    @property
    def choice(self) -> Choice:
        """What `included` says, but telling a hidden row from one that is only left out."""
        by_rules = self.standings and all(standing.hidden for standing in self.standings)
        if self.rule.choice == HIDDEN or (by_rules and not self.subjects.are_terms):
            return HIDDEN
        return self.included

    @cached_property
    def _beneath(self) -> tuple[Forecast | None, dict[str, Rule]]:
        """The row's first URL as it would be without its own rule, and the rules that decide."""
        if not self.standings:
            return None, {}
        first = self.standings[0]
        urls = forecast(self.subjects.scope, [first.key], without=[self.rule.pk]).get(first.key, [])
        if (url := max(urls, key=lambda url: url.url == first.url, default=None)) is None:
            return None, {}
        ids = {name: pk for name, (pk, _value) in rule_decisions(url.applied_rules).items()}
        rules = Rule.objects.in_bulk(ids.values())
        name_rules(self.site, self.request, rules.values())
        return url, {name: rules[pk] for name, pk in ids.items() if pk in rules}

    def fields(self) -> dict[str, forms.Field]:
        """Return the fields, with their initial values."""
        # A value is saved only if it differs from the one that was on the editor's screen. So an
        # old tab undoes nobody's rule, and a POST without the section does not untick the box.
        common: dict[str, Any] = {"required": False, "show_hidden_initial": True}
        if self.subjects.are_terms:
            reach = _("Covers its own page and every page that is filed under it.")
        else:
            reach = _("Untick to leave this page out. A page that is not public is never listed.")
        fields: dict[str, forms.Field] = {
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
        if self.can_hide:
            fields[INCLUDE] = hiding.three_way_field(self.choice, **common)
            if self.subjects.are_terms:
                fields[INCLUDE].help_text = reach
                fields |= self._question()
        if self.target and self.rule.include:
            fields[AUTOMATIC] = forms.BooleanField(
                label=_("Back to automatic"),
                required=False,
                help_text=_("Removes the rule that includes it, so that wider rules decide."),
            )
        return fields

    def _question(self) -> dict[str, forms.Field]:
        """Ask within the form, which a page of its own could not send again with its uploads."""
        posted = self.request.POST
        if self.target and posted.get(INCLUDE) == HIDDEN != posted.get(f"initial-{INCLUDE}"):
            return {CONFIRM: hiding.confirmation_field(self.request, self.target)}
        return {}

    def _automatic(self, name: str) -> str:
        url, rules = self._beneath
        return automatic_text(name, self.standings[0], url, rules.get(name)) if url else ""

    def summary(
        self, *, read_only: bool = False, admin_links: bool = True, ask_url: str = ""
    ) -> str:
        """Return HTML that says where the row stands, and why; the values too if read-only."""
        wider = self._beneath[1].get("include")
        is_overruled = wider and wider.include is False and wider.kind != Rule.Kind.PAGE
        context = {
            "section": self,
            "answer": answers.render(
                self.request,
                self.standings,
                site=self.site,
                rule_links=admin_links,
                why_links=admin_links,
                ask_url=ask_url,
            ),
            "wider": wider if is_overruled and not self.subjects.are_terms else None,
            "values": read_only and self._values(),
        }
        return render_to_string("xmlsitemap/admin/summary.html", context)

    def _values(self) -> list[tuple[str, str]]:
        values = [(_("Include in the sitemap"), _("Yes") if self.included else _("No"))]
        if self.can_hide and self.choice == HIDDEN:
            values.append((_("Hidden from search engines"), _("Yes")))
        for name, label in (("changefreq", _("Frequency")), ("priority", _("Priority"))):
            own = hint_text(name, getattr(self.rule, name))
            values.append((label, own or self._automatic(name) or _("Automatic")))
        return values

    def save(self, form: forms.BaseForm, obj: Model) -> None:
        """Store what the editor changed in a valid form. An untouched section stores nothing."""
        changed = set(form.changed_data)
        if self.target is None and form.add_initial_prefix(INCLUDE) in form.data:
            changed = set(FIELDS)  # "Save as new" shows the original's values.
        values = {name: form.cleaned_data[name] for name in FIELDS if name in changed}
        target = self.subjects.target(obj)
        wanted = values.pop(INCLUDE, None)
        hints = {name.removeprefix("sitemap_"): value for name, value in values.items()}
        is_out = wanted in (False, HIDDEN)
        if is_out:
            hints |= choice_values(wanted)
        if hints:
            change_rule(self.request, target, **hints)
        if wanted is False and self.can_hide:
            # The row's rule for one site would go on hiding it.
            for rule in inclusion.own_rules([target]):
                if rule.noindex:
                    change_rule(self.request, Target(*rule.natural_key()), **choice_values(False))
        if self.target and not is_out and (wanted or AUTOMATIC in changed):
            inclusion.choose(self.request, [target], wanted)
