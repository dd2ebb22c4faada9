"""The fields that offer to hide pages from search engines."""

from functools import cache
from typing import Any

from django import forms
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.functional import lazy
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.impact import impact_of
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.editors.confirmation import forecast
from django_xmlsitemap.models.rules import HIDDEN, Choice


def choice_field(choices: list[tuple[Any, Any]], **options: Any) -> forms.Field:
    """Return a field whose value is a `Choice`."""
    return forms.TypedChoiceField(
        choices=choices,
        coerce=lambda value: {"True": True, "False": False}.get(value, value),
        empty_value=None,
        **options,
    )


def three_way_field(initial: Choice, **options: Any) -> forms.Field:
    """Return what stands in place of the box "Include in the sitemap"."""
    return choice_field(
        [
            (True, _("Listed in the sitemap")),
            (False, _("Not listed, but search engines may still show it")),
            (HIDDEN, _("Not listed, and hidden from search engines")),
        ],
        label=_("Search engines"),
        initial=initial,
        widget=forms.RadioSelect({"class": "xmlsitemap-choice"}),
        help_text=_(
            "Visitors can still open a hidden page. A page that is not public is never listed."
        ),
        **options,
    )


def confirmation_field(request: HttpRequest, target: Target) -> forms.Field:
    """Return a box that must be ticked before a wide rule hides pages, with what it would do."""

    def consequences() -> str:
        lines = forecast(request, impact_of({target: HIDDEN}))
        return render_to_string("xmlsitemap/forecast.html", {"forecast": lines})

    return forms.BooleanField(
        label=_("Yes, hide them"),
        help_text=lazy(cache(consequences), SafeString)(),
        error_messages={
            "required": _("Nothing has been saved yet. Tick this box to hide all these pages.")
        },
    )
