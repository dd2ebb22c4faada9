"""The screen on which an editor sets one page's inclusion, frequency and priority."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.generic import FormView
from wagtail.admin import messages
from wagtail.admin.utils import get_valid_next_url_from_request
from wagtail.admin.views.generic.base import WagtailAdminTemplateMixin
from wagtail.log_actions import log

from django_xmlsitemap.admin import inclusion
from django_xmlsitemap.admin.editing import may_change_rules
from django_xmlsitemap.admin.section import SitemapSection
from django_xmlsitemap.contrib.wagtail import tree

LOG_ACTION = "xmlsitemap.change"


def may_open(user: Any, page: Any) -> bool:
    """Say whether a user may see a page's settings. Changing them takes `change_rule` too."""
    return not page.is_root() and bool(page.permissions_for_user(user).can_edit())


class PageSettingsView(WagtailAdminTemplateMixin, FormView):  # type: ignore[type-arg]
    """The settings are no part of a revision, so they have a form of their own."""

    template_name = "xmlsitemap/wagtail/settings.html"
    page_title = gettext_lazy("Sitemap settings")
    header_icon = "site"
    form_class = forms.Form

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.page = get_object_or_404(tree.pages(), pk=kwargs["page_id"]).specific_deferred
        self.editable = may_change_rules(request)
        reading = request.method in ("GET", "HEAD")
        if not (may_open(request.user, self.page) and (self.editable or reading)):
            raise PermissionDenied
        inclusion.refresh(briefly=True)
        self.section = SitemapSection(tree.Page, self.page)
        return super().dispatch(request, *args, **kwargs)

    def get_page_subtitle(self) -> str:
        return str(self.page.get_admin_display_title())

    def get_breadcrumbs_items(self) -> list[dict[str, Any]]:
        editor = reverse("wagtailadmin_pages:edit", args=[self.page.pk])
        return [
            *self.breadcrumbs_items,
            {"url": editor, "label": self.get_page_subtitle()},
            {"url": "", "label": self.page_title},
        ]

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields.update(self.section.fields())
        return form

    def get_context_data(self, **kwargs: Any) -> Any:
        summary = self.section.summary(self.request, read_only=not self.editable)
        context = super().get_context_data(summary=summary, editable=self.editable, **kwargs)
        # Wagtail's field template leaves out the hidden values that tell what was changed.
        context["initials"] = [field.as_hidden(only_initial=True) for field in context["form"]]
        return context

    def form_valid(self, form: forms.Form) -> HttpResponse:
        if form.has_changed():
            with transaction.atomic():
                self.section.save(self.request, form, self.page)
                log(self.page, LOG_ACTION, user=self.request.user)
        text = _("The sitemap settings of “%s” are saved.") % self.get_page_subtitle()
        messages.success(self.request, text)
        return redirect(get_valid_next_url_from_request(self.request) or self.request.path)
