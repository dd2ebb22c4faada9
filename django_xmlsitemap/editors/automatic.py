"""The frequency and priority that a page would have without its own rule, and why."""

from datetime import timedelta
from typing import Any

from django.template.loader import render_to_string

from django_xmlsitemap.catalog.entries.hints import HintCalculator
from django_xmlsitemap.catalog.standing import Forecast, Standing
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Rule, SiteMap
from django_xmlsitemap.models.base import now
from django_xmlsitemap.models.rules import CHANGEFREQ_CHOICES
from django_xmlsitemap.protocol.fields import format_priority
from django_xmlsitemap.sites import get_sites


def hint_text(name: str, value: Any) -> str:
    """Return a `changefreq` or a `priority` as editors read it."""
    if value in (None, ""):
        return ""
    return format_priority(value) if name == "priority" else str(dict(CHANGEFREQ_CHOICES)[value])


def automatic_text(name: str, standing: Standing, beneath: Forecast, rule: Rule | None) -> str:
    """Return, as HTML, what an empty field stands for: a wider `rule`'s value, or else another."""
    entry = standing.entry
    context: dict[str, Any] = {"name": name, "rule": rule, "entry": entry, "now": now()}
    value = getattr(rule or beneath.page, name)
    if value not in (None, ""):
        context["source"] = standing.source
    elif entry is None:
        return ""  # A draft has no history of changes yet.
    else:
        names = SiteMap.objects.filter(pk=entry.section.site_id).values_list("name", flat=True)
        hints = HintCalculator(get_sites().get(names.get()), entry.section, context["now"])
        context["is_home"] = name == "priority" and entry.path in hints.homes
        try:
            value = getattr(hints.automatic(entry), name)
        except ProviderError as error:
            context["error"] = error
        context["latest"] = entry.source_number in entry.section.latest
        context["is_fresh"] = context["now"] - entry.changed_at < timedelta(minutes=1)
    context["value"] = hint_text(name, value)
    return render_to_string("xmlsitemap/admin/automatic.html", context).strip()
