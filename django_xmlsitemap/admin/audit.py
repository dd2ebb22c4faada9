"""The audit's report, from which discovered pages can be added to a stored set."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.encoding import uri_to_iri
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from django_xmlsitemap.admin.mixin import badge
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import Audit, Finding, State, StoredUrl
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.sets.store import add_urls
from django_xmlsitemap.sites import get_sites

if TYPE_CHECKING:
    _Base = admin.ModelAdmin[Finding]
else:
    _Base = admin.ModelAdmin

_SITES_SHOWN = 10


class SetForm(ActionForm):
    set_name = forms.CharField(label=_("Set:"), required=False, initial=StoredUrl.EXTRA)


class SiteFilter(admin.SimpleListFilter):
    title = _("site")
    parameter_name = "site"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        sites = get_sites()
        return [(site.name, site.url) for site in sites] if len(sites) > 1 else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Finding]) -> QuerySet[Finding]:
        return queryset.filter(audit__site__name=self.value()) if self.value() else queryset


@admin.register(Finding)
class FindingAdmin(_Base):
    change_list_template = "xmlsitemap/admin/findings.html"
    list_display = ("address", "finding", "details")
    list_display_links = None
    list_filter = ("kind", SiteFilter)
    search_fields = ("url",)
    ordering = ("pk",)
    sortable_by = ()
    actions = ("add_to_set",)
    action_form = SetForm
    fields = ("url", "kind", "status", "detail")

    class Media:
        css = {"all": ("xmlsitemap/admin.css", "xmlsitemap/audit.css")}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Finding | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Finding | None = None) -> bool:
        return False

    def has_store_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("xmlsitemap.add_storedurl")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Finding]:
        return super().get_queryset(request).filter(audit__in=_audits())

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Finding], search_term: str
    ) -> tuple[QuerySet[Finding], bool]:
        return queryset.filter(url__icontains=locations.encode(search_term.strip())), False

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        audits = _audits().select_related("site").defer("site__body").order_by("-finished_at")
        if name := request.GET.get(SiteFilter.parameter_name):
            audits = audits.filter(site__name=name)
        sites = get_sites()
        shown = [(sites.get(audit.site.name), audit) for audit in audits[:_SITES_SHOWN]]
        context = {"title": _("Audit findings"), "audits": shown}
        return super().changelist_view(request, context | (extra_context or {}))

    @admin.display(description=_("URL"))
    def address(self, finding: Finding) -> str:
        return format_html('<a href="{}">{}</a>', finding.url, uri_to_iri(finding.url))

    @admin.display(description=_("finding"))
    def finding(self, finding: Finding) -> str:
        label = badge(finding.kind, Finding.Kind(finding.kind).label)
        if finding.action == "withdrawn":
            return format_html('{}<div class="quiet">{}</div>', label, State.HELD.label)
        return label

    @admin.display(description=_("detail"))
    def details(self, finding: Finding) -> str:
        return render_to_string("xmlsitemap/admin/finding.html", {"finding": finding})

    @admin.action(description=_("Add selected pages to a stored set"), permissions=["store"])
    def add_to_set(self, request: HttpRequest, queryset: QuerySet[Finding]) -> None:
        name = request.POST.get("set_name", "").strip() or StoredUrl.EXTRA
        missing = queryset.filter(kind=Finding.Kind.MISSING)
        if not missing.exists():
            text = _("Nothing was added. Select findings of the kind “%s”.")
            self.message_user(request, text % Finding.Kind.MISSING.label, "warning")
            return
        try:
            count = add_urls(name, list(missing.values_list("url", flat=True)))
        except InvalidValueError as error:
            self.message_user(request, str(error), "error")
            return
        missing.delete()
        done = ngettext(
            "%(count)d page was added to the set “%(name)s”.",
            "%(count)d pages were added to the set “%(name)s”.",
            count,
        )
        self.message_user(request, done % {"count": count, "name": name}, "success")


def _audits() -> QuerySet[Audit]:
    return Audit.objects.filter(site__name__in=[site.name for site in get_sites()])
