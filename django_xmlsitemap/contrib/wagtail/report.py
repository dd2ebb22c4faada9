"""The report that says, for each page, whether it is in the sitemap and why."""

from functools import cached_property
from typing import Any

import django_filters
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from wagtail.admin.filters import ContentTypeFilter, WagtailFilterSet
from wagtail.admin.ui.tables import Column, DateColumn, TitleColumn
from wagtail.admin.views.reports import ReportView
from wagtail.models import get_page_content_types
from wagtail.permissions import page_permission_policy

from django_xmlsitemap.catalog.standing import Standing
from django_xmlsitemap.contrib.wagtail import tree
from django_xmlsitemap.editors import answers, inclusion
from django_xmlsitemap.editors.automatic import hint_text
from django_xmlsitemap.editors.rule_changes import may_change_rules
from django_xmlsitemap.editors.subjects import Subjects
from django_xmlsitemap.models import State

_UNLISTED = "unlisted"


def may_see_report(request: HttpRequest) -> bool:
    """Say whether the user may open the report."""
    return may_change_rules(request) or request.user.has_perm("xmlsitemap.view_entry")


class Filters(WagtailFilterSet):
    state = django_filters.ChoiceFilter(
        label=_("Sitemap"),
        method="in_state",
        empty_label=_("All"),
        choices=[
            (State.LISTED.value, State.LISTED.label),
            (_UNLISTED, _("Not listed")),
            (State.EXCLUDED.value, State.EXCLUDED.label),
        ],
    )
    content_type = ContentTypeFilter(
        label=_("Type"),
        queryset=lambda request: get_page_content_types(include_base_page_type=False),
    )

    class Meta:
        model = tree.Page
        fields = ["state", "content_type"]

    def in_state(self, rows: QuerySet[Any], name: str, value: str) -> QuerySet[Any]:
        subjects = Subjects(tree.Page)
        if value == _UNLISTED:
            return rows.exclude(subjects.listed(rows))
        return rows.filter(
            subjects.listed(rows) if value == State.LISTED else subjects.excluded(rows)
        )


class SitemapReportView(ReportView):
    """One row for each page that the user may edit, in the order of the tree."""

    model = tree.Page
    page_title = _("Sitemap")
    header_icon = "site"
    index_url_name = "xmlsitemap_wagtail:report"
    index_results_url_name = "xmlsitemap_wagtail:report_results"
    filterset_class = Filters
    is_searchable = True
    search_fields = ["draft_title", "url_path"]
    search_backend_name = None
    default_ordering = "path"
    verbose_name_plural = _("pages")

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not may_see_report(request):
            raise PermissionDenied
        inclusion.refresh()
        return super().dispatch(request, *args, **kwargs)

    @cached_property
    def columns(self) -> list[Any]:
        return [
            TitleColumn("draft_title", label=_("Title"), get_url=self._settings_url),
            Column("page_type_display_name", label=_("Type")),
            Column("sitemap.state", label=_("Sitemap")),
            Column("sitemap.url", label=_("URL"), classname="w-break-all"),
            Column("sitemap.changefreq", label=_("Frequency")),
            Column("sitemap.priority", label=_("Priority")),
            DateColumn("last_published_at", label=_("Published"), sort_key="last_published_at"),
        ]

    def _settings_url(self, page: Any) -> str:
        url = reverse("xmlsitemap_wagtail:settings", args=[page.pk])
        return f"{url}?{urlencode({'next': self.index_url})}"

    def get_base_queryset(self) -> Any:
        editable = page_permission_policy.instances_user_has_permission_for
        return editable(self.request.user, "change").filter(depth__gt=1)

    def get_table(self, object_list: Any) -> Any:
        pages = list(object_list)
        subjects = Subjects(tree.Page)
        standings = subjects.standings(pages)
        shown = tree.pages().filter(tree.private(), pk__in=[page.pk for page in pages])
        private = set(shown.values_list("pk", flat=True))
        for page in pages:
            found = [s for s in standings[subjects.target(page)] if s.excluded or not s.is_draft]
            page.sitemap = _cells(found) if found else _absent(page, page.pk in private)
        return super().get_table(pages)


def _cells(standings: list[Standing]) -> dict[str, Any]:
    first, state = standings[0], answers.label(standings)[1]
    entry = first.entry if first.listed else None
    return {
        "state": f"{state}: {first.problem}" if first.problem else state,
        "url": f"{first.url} (+{len(standings) - 1})" if standings[1:] else first.url,
        "changefreq": hint_text("changefreq", entry.changefreq) if entry else "",
        "priority": hint_text("priority", entry.priority) if entry else "",
    }


def _absent(page: Any, private: bool) -> dict[str, Any]:
    state = _("Not live") if not page.live else _("Private") if private else _("Not listed")
    return {"state": state, "url": "", "changefreq": "", "priority": ""}
