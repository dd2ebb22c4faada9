"""The page that says why a URL is in the sitemap, or out of it."""

from typing import Any

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.entries.rulebook import rule_decisions
from django_xmlsitemap.catalog.explanations import Explanation, explain_within
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import short_busy_timeout
from django_xmlsitemap.editors.rule_changes import may_ask
from django_xmlsitemap.editors.rule_names import name_rules, provider_name, row_link
from django_xmlsitemap.exceptions import ConfigurationError, NotReadyError
from django_xmlsitemap.models import Entry, Rule, State
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider


def ask(url: str) -> Explanation:
    """Explain a URL, or say why that cannot be done now."""
    try:
        with short_busy_timeout():
            return explain_within(url, Budget.for_request(waits=False))
    except (ConfigurationError, NotReadyError, OperationalError) as error:
        raise NotReadyError(_("The sitemap cannot be consulted just now: %s") % error) from error


def why(request: HttpRequest, site: AdminSite) -> HttpResponse:
    """Explain the URL in `?url=`."""
    if not may_ask(request):
        raise PermissionDenied
    typed = request.GET.get("url", "").strip()
    context = {
        **site.each_context(request),
        "title": _("Why is this URL in or out?"),
        "opts": Rule._meta,
        "typed": typed,
    }
    if typed:
        try:
            answer = ask(typed)
        except NotReadyError as error:
            messages.error(request, str(error))
        else:
            context |= {"answer": answer, "reason": answer.reason}
            if answer._entry:
                context |= _details(request, site, answer, answer._entry)
    request.current_app = site.name
    return TemplateResponse(request, "admin/xmlsitemap/why.html", context)


def _details(
    request: HttpRequest, site: AdminSite, answer: Explanation, entry: Entry
) -> dict[str, Any]:
    ids = {name: rule_id for name, (rule_id, _value) in rule_decisions(entry.applied_rules).items()}
    rules = Rule.objects.in_bulk(ids.values())
    name_rules(site, request, rules.values())
    deciding = {name: rules[rule_id] for name, rule_id in ids.items() if rule_id in rules}
    reason = answer.reason
    if "include" in deciding:
        reason = reason.replace(f"“{answer._rule}”", f"“{deciding['include']}”")
    provider = registry.get(answer.provider)
    details = {
        "entry": entry,
        "reason": reason,
        "rules": deciding,
        "may_open_rules": site.get_model_admin(Rule).has_view_or_change_permission(request),
        "provider": provider_name(answer.provider),
        # An invalid URL is kept as a provider gave it, so it is no safe link.
        "is_link": entry.state not in (State.INVALID, State.ELSEWHERE, State.FAILED),
    }
    if provider and issubclass(provider, ModelProvider):
        details["edit_url"] = row_link(site, request, provider.model, entry.source_key)
    return details
