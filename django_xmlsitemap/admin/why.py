"""The page that says why a URL is in the sitemap, or out of it."""

from typing import Any

from django.contrib import messages
from django.contrib.admin import AdminSite
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.standing import Standing
from django_xmlsitemap.editors import answers
from django_xmlsitemap.editors.automatic import hint_text
from django_xmlsitemap.editors.permissions import may_ask
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Rule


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
            standing = answers.ask(typed)
        except NotReadyError as error:
            messages.error(request, str(error))
        else:
            context |= _details(request, site, standing)
    request.current_app = site.name
    return TemplateResponse(request, "admin/xmlsitemap/why.html", context)


def _details(request: HttpRequest, site: AdminSite, standing: Standing) -> dict[str, Any]:
    page_title, edit_url = answers.page_of(request, site, standing)
    values = [
        (
            label,
            hint_text(name, getattr(standing.entry, name)),
            rule := standing.rules.get(name),
            answers.rule_url(request, site, rule),
        )
        for name, label in (("changefreq", _("Frequency")), ("priority", _("Priority")))
        if standing.listed
    ]
    return {
        "standing": standing,
        "answer": answers.render(request, [standing], site=site, why_links=False),
        "page_title": page_title,
        "edit_url": edit_url,
        "values": values,
    }
