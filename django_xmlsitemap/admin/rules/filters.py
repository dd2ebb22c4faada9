"""Filters for the list of rules, in the words of its columns."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from django_xmlsitemap.admin.rules.forms import RULE_CHOICES
from django_xmlsitemap.catalog.standing.hiding import can_hide
from django_xmlsitemap.models import Rule
from django_xmlsitemap.models.rules import HIDDEN

_CONDITIONS = {
    "True": Q(include=True),
    "False": Q(include=False),
    HIDDEN: Q(noindex=True),
}


class KindFilter(admin.ChoicesFieldListFilter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.title = _("kind")


class ChoiceFilter(admin.SimpleListFilter):
    title = pgettext_lazy("sitemap", "choice")
    parameter_name = "choice"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        offered = [choice for choice in RULE_CHOICES if choice != HIDDEN or can_hide()]
        return [(str(choice), RULE_CHOICES[choice]) for choice in offered]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Rule]) -> QuerySet[Rule]:
        return queryset.filter(_CONDITIONS.get(self.value() or "", Q()))
