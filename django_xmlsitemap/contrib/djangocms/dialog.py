"""The "Sitemap settings" dialog of one page."""

from typing import Any

from cms.models import Page
from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import AdminForm
from django.core.exceptions import PermissionDenied
from django.db import router, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from django_xmlsitemap.editors import inclusion
from django_xmlsitemap.editors.form_section import SitemapSection
from django_xmlsitemap.editors.rule_changes import may_change_rules
from django_xmlsitemap.models import Rule


def page_settings(request: HttpRequest, pk: int) -> HttpResponse:
    """Show a page's state to its editors, and its fields to those who may change rules."""
    page = get_object_or_404(Page, pk=pk)
    editable, posted = may_change_rules(request), request.method == "POST"
    if not page.has_change_permission(request.user) or (posted and not editable):
        raise PermissionDenied
    if not posted:
        inclusion.refresh()
    section = SitemapSection(request, Page, page)
    form = forms.Form(request.POST if posted else None)
    form.fields.update(section.fields() if editable else {})
    if form.is_valid():
        with transaction.atomic(router.db_for_write(Rule)):
            section.save(form, page)
        return TemplateResponse(request, "admin/cms/page/close_frame.html")
    options: Any = {
        "fields": list(form.fields),
        "classes": ["xmlsitemap-section"],
        "description": section.summary(read_only=not editable),
    }
    context = {
        **admin.site.each_context(request),
        "title": _("Sitemap settings"),
        "subtitle": str(page),
        "is_popup": True,
        "editable": editable,
        "adminform": AdminForm(form, [(None, options)], {}),  # type: ignore[arg-type]
    }
    return TemplateResponse(request, "xmlsitemap/djangocms/page.html", context)
