"""The dashboard's part on what is waiting, and what was sent."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from django_xmlsitemap.admin.dashboard.panels import Panel
from django_xmlsitemap.features.notifications import feature, status
from django_xmlsitemap.features.notifications.backends.indexnow import is_key_unchecked
from django_xmlsitemap.sites import Site


def panels(request: HttpRequest, site: Site) -> Iterator[Panel]:
    """Yield the notifiers' queues, with the latest submissions."""
    context = status.report(site)
    context["submissions"] = [
        (sent, _answer(sent), is_key_unchecked(sent["notifier"], sent["status"]))
        for sent in context["submissions"]
    ]
    yield Panel(feature.template("panel.html"), context, "wide", order=1)


def _answer(submission: dict[str, Any]) -> str:
    """Say why a submission failed."""
    status = submission["status"]
    if submission["succeeded"]:
        return ""
    if status is None:
        return _("No answer came.")
    if status == 429:
        return _("The service asked for fewer requests.")
    if status in (401, 403):
        return _("The service did not accept this site's key.")
    if status >= 500:
        return _("The service had a fault of its own.")
    return _("The service did not accept the request.")
