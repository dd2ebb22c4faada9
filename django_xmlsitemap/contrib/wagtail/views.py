"""The screens on which editors set the inclusion, frequency and priority of a page or a type."""

from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.db import router, transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.generic import FormView
from wagtail.admin import messages
from wagtail.admin.utils import get_valid_next_url_from_request
from wagtail.admin.views.generic.base import WagtailAdminTemplateMixin
from wagtail.log_actions import log
from wagtail.models import get_page_models

from django_xmlsitemap.catalog.rules import target_for
from django_xmlsitemap.contrib.wagtail import tree
from django_xmlsitemap.editors import inclusion
from django_xmlsitemap.editors.form_section import INCLUDE, SitemapSection
from django_xmlsitemap.editors.rule_changes import (
    change_rule,
    may_change_any_rule,
    may_change_rules,
)
from django_xmlsitemap.models import Rule

LOG_ACTION = "xmlsitemap.change"


def may_open(user: Any, page: Any) -> bool:
    """Say whether a user may see a page's settings. Changing them takes `change_rule` too."""
    return not page.is_root() and bool(page.permissions_for_user(user).can_edit())


class SettingsView(WagtailAdminTemplateMixin, FormView):  # type: ignore[type-arg]
    """The settings are no part of a revision, so they have a form of their own."""

    template_name = "xmlsitemap/wagtail/settings.html"
    page_title = gettext_lazy("Sitemap settings")
    header_icon = "site"
    form_class = forms.Form
    editable = True
    section: SitemapSection

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields.update(self.section.fields())
        return form

    def get_context_data(self, **kwargs: Any) -> Any:
        context = super().get_context_data(editable=self.editable, **kwargs)
        # Wagtail's field template leaves out the hidden values that tell what was changed.
        context["initials"] = [field.as_hidden(only_initial=True) for field in context["form"]]
        return context

    def save(self, form: forms.Form) -> None:
        """Store what the editor changed."""
        raise NotImplementedError

    def form_valid(self, form: forms.Form) -> HttpResponse:
        if form.has_changed():
            with transaction.atomic(using=router.db_for_write(Rule)):
                self.save(form)
        text = _("The sitemap settings of “%s” are saved.") % self.get_page_subtitle()
        messages.success(self.request, text)
        return redirect(get_valid_next_url_from_request(self.request) or self.request.path)


class PageSettingsView(SettingsView):
    """One page's settings, and why it is in or out."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self.page = get_object_or_404(tree.pages(), pk=kwargs["page_id"]).specific_deferred
        self.editable = may_change_rules(request)
        reading = request.method in ("GET", "HEAD")
        if not (may_open(request.user, self.page) and (self.editable or reading)):
            raise PermissionDenied
        inclusion.refresh()
        self.section = SitemapSection(request, tree.Page, self.page)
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

    def get_context_data(self, **kwargs: Any) -> Any:
        if may_change_any_rule(self.request):
            label = self.page._meta.label_lower
            kwargs["type_url"] = reverse("xmlsitemap_wagtail:type", args=[label])
            kwargs["type_name"] = self.page.get_verbose_name()
        summary = self.section.summary(read_only=not self.editable)
        return super().get_context_data(summary=summary, **kwargs)

    def save(self, form: forms.Form) -> None:
        self.section.save(form, self.page)
        log(self.page, LOG_ACTION, user=self.request.user)


class TypeSettingsView(SettingsView):
    """The settings of all pages of one type."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not may_change_any_rule(request):
            raise PermissionDenied
        models = {model._meta.label_lower: model for model in get_page_models()}
        if kwargs["label"] not in models:
            raise Http404
        self.model = models[kwargs["label"]]
        self.target = target_for(Rule.Kind.MODEL, self.model)
        self.section = SitemapSection(request, tree.Page)
        self.section.rule = self.target.rule() or Rule()
        return super().dispatch(request, *args, **kwargs)

    def get_page_subtitle(self) -> str:
        return _("All pages of the type %s") % self.model.get_verbose_name()

    def get_breadcrumbs_items(self) -> list[dict[str, Any]]:
        return [
            *self.breadcrumbs_items,
            {"url": reverse("xmlsitemap_wagtail:report"), "label": _("Sitemap")},
            {"url": "", "label": self.page_title},
        ]

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        reach = _("Untick to leave these pages out. A page's own settings come before its type's.")
        form.fields[INCLUDE].help_text = reach
        return form

    def save(self, form: forms.Form) -> None:
        values = {n.removeprefix("sitemap_"): form.cleaned_data[n] for n in form.changed_data}
        if values.get("include"):
            values["include"] = None
        change_rule(self.request, self.target, **values)
