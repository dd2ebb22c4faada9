"""Shows a `Standing` to an editor, in Django's admin or outside it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.contrib.admin import AdminSite
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import NoReverseMatch, reverse
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext as _

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.standing import Cause, Standing, of_url
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import short_busy_timeout
from django_xmlsitemap.editors.availability import UNAVAILABLE
from django_xmlsitemap.editors.permissions import admin_of, may_ask, permitted
from django_xmlsitemap.editors.rule_names import name_rules, row_link
from django_xmlsitemap.exceptions import ConfigurationError, NotReadyError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.providers import keys, registry
from django_xmlsitemap.providers.base import ModelProvider

_MOST_SHOWN = 5


def ask(url: str) -> Standing:
    """Say where a URL stands, without waiting. Raise NotReadyError if that cannot be done now."""
    try:
        with short_busy_timeout():
            return of_url(url, Budget.for_request(waits=False))
    except (ConfigurationError, NotReadyError, OperationalError) as error:
        raise NotReadyError(str(UNAVAILABLE)) from error


def label(standings: Sequence[Standing]) -> tuple[str, str]:
    """Return a CSS name and a few words for all the URLs of one page."""
    if not standings:
        return "unlisted", _("Not listed")
    first, excluded = standings[0], any(standing.excluded for standing in standings)
    if first.listed and excluded:
        return Cause.EXCLUDED.value, _("Partly excluded")
    if first.is_draft and first.is_kept_listed:
        return Cause.HELD.value, _("Not public, but its address is listed")
    if all(standing.hidden for standing in standings):
        return Cause.EXCLUDED.value, _("Hidden from search engines")
    cause = Cause.EXCLUDED if excluded else first.cause
    return cause.value, str(cause.label)


def admin_url(request: HttpRequest, site: AdminSite, name: str, *args: Any) -> str:
    """Return the URL of this name in an admin, or "" if the user cannot follow it."""
    if site.has_permission(request):
        # A project's own admin site may not have the page.
        with suppress(NoReverseMatch):
            return reverse(f"admin:{name}", args=args, current_app=site.name)
    return ""


def why_url(request: HttpRequest, url: str) -> str:
    """Return the link to "Why is this URL in or out?", if the user can follow it."""
    page = url and may_ask(request) and admin_url(request, admin.site, "xmlsitemap_why")
    return f"{page}?{urlencode({'url': url})}" if page else ""


def rule_url(request: HttpRequest, site: AdminSite, rule: Rule | None) -> str:
    """Return the link to a rule's form, if the user can follow it."""
    if rule and admin_of(site, Rule).has_view_or_change_permission(request):
        return admin_url(request, site, "xmlsitemap_rule_change", rule.pk)
    return ""


def page_of(request: HttpRequest, site: AdminSite, standing: Standing) -> tuple[str, str]:
    """Return a page's title and the link to its form, as far as the user may see them."""
    provider = registry.get(standing.provider)
    if not (standing.key and provider and issubclass(provider, ModelProvider)):
        return "", ""
    model, key = provider.model, standing.key
    obj = model._base_manager.filter(pk__in=keys.to_values(model, [key])).first()
    if obj and (link := provider.edit_url(obj, request.user)):
        return str(obj), link
    scope = keys.root_of(model)._meta.label_lower
    if row := permitted(site, request, scope, [key], change=False).get(key):
        may_enter = site.has_permission(request)
        return str(row), row_link(site, request, type(row), key) if may_enter else ""
    return "", ""


def render(
    request: HttpRequest,
    standings: Sequence[Standing],
    *,
    site: AdminSite = admin.site,
    rule_links: bool = True,
    why_links: bool = True,
    ask_url: str = "",
) -> str:
    """Return HTML that says where some URLs stand. It needs none of the admin's templates.

    Its links lead to Django's admin, so a user who cannot enter that gets none. Another admin
    gives `ask_url`, its own route to `note_button`.
    """
    shown = standings[:_MOST_SHOWN]
    name_rules(site, request, [rule for standing in shown for rule in standing.rules.values()])
    answers = [
        {
            "standing": standing,
            "label": label([standing]),
            "address": uri_to_iri(standing.url),
            "rule_url": rule_links and rule_url(request, site, standing.rules.get("include")),
            "why_url": why_links and why_url(request, standing.url),
            "notes": notes,
        }
        for standing, *notes in zip(shown, *hooks.notes(request, shown, site, ask_url), strict=True)
    ]
    context = {"answers": answers, "more": len(standings) - len(shown)}
    return render_to_string("xmlsitemap/standing.html", context)


def note_button(request: HttpRequest) -> HttpResponse:
    """Answer a button in a feature's note, for an admin that is not Django's."""
    for response in hooks.note_button(request):
        return response
    raise Http404
