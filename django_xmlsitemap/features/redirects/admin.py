"""The addresses that pages have left, for editors to search and delete."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.admin import typed_urls
from django_xmlsitemap.editors import inclusion
from django_xmlsitemap.features.redirects import moves
from django_xmlsitemap.features.redirects.models import FormerAddress
from django_xmlsitemap.features.redirects.standing import new_address
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.sites import get_sites


class FormerAddressAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = fields = readonly_fields = ("address", "leads_to", "moved_at")
    list_display_links = None
    search_fields = ("path",)
    search_help_text = _(
        "Visitors to a former address are sent on to the page. Delete one to stop that."
    )
    ordering = ("-pk",)
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[FormerAddress]:
        return moves.former_addresses()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if self.has_view_permission(request):
            inclusion.refresh()
        title = gettext("Former addresses of pages")
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[FormerAddress], search_term: str
    ) -> tuple[QuerySet[FormerAddress], bool]:
        """Search both addresses. Paths are stored encoded, and without their host."""
        for word in map(typed_urls.without_host, typed_urls.words(search_term)):
            spellings = {*map(locations.encode, (word, word.lower(), word.title()))}
            tests = [(f"{f}__icontains", s) for f in ("path", "entry__path") for s in spellings]
            queryset = queryset.filter(Q(*tests, _connector=Q.OR))
        return queryset, False

    @admin.display(description=_("former address"), ordering="path")
    def address(self, former: FormerAddress) -> str:
        site = get_sites().get(former.entry.section.site.name)
        return uri_to_iri(site.origin + former.path if site else former.path)

    @admin.display(description=_("leads to"))
    def leads_to(self, former: FormerAddress) -> str:
        url = new_address(former.entry)
        return uri_to_iri(url) or gettext("Nowhere, while the page is not public on this site.")
