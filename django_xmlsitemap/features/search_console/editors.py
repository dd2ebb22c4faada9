"""Google's verdict beside a page, and the button that asks again.

The button sits inside the page's own form, so a script posts for it and that form is left alone.
"""

from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from django_xmlsitemap.editors.permissions import may_change_rules
from django_xmlsitemap.features.search_console.queue import ask_again
from django_xmlsitemap.features.search_console.wording import PageReport
from django_xmlsitemap.sites import get_sites


def render(request: HttpRequest, report: PageReport, ask_url: str) -> str:
    """Return HTML for one URL. `ask_url` routes to `ask`, in an admin that the user can enter."""
    context: dict[str, object] = {"report": report}
    if ask_url and may_change_rules(request) and not report.is_queued:
        context |= {"ask_url": ask_url, "token": get_token(request)}
    return render_to_string("xmlsitemap/google.html", context)


@require_POST
def ask(request: HttpRequest) -> HttpResponse:
    """Queue the inspection of the posted `site` and `path`, and say what came of it."""
    if not may_change_rules(request):
        raise PermissionDenied
    site, path = get_sites().get(request.POST.get("site", "")), request.POST.get("path", "")
    try:
        if site and ask_again(site, path):
            text, status = _("This page is in line to be checked. Look again later."), 200
        else:
            text, status = _("Google cannot be asked about this page any more."), 404
    except OperationalError:
        text, status = _("The database is busy. Nothing is lost: try again shortly."), 503
    return JsonResponse({"message": text}, status=status)
