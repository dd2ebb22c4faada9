"""What the admins of rules and of extra URLs share."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse

from django_xmlsitemap.editors.rule_changes import may_ask

if TYPE_CHECKING:
    _Admin = admin.ModelAdmin[Any]
else:
    _Admin = admin.ModelAdmin


class UniqueRowsAdmin(_Admin):
    """For rows whose form refuses duplicates. Their list links to the page that explains URLs."""

    change_list_template = "admin/xmlsitemap/list_with_why.html"

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except IntegrityError:
            # The same row was saved meanwhile, as by a double click. Now the form sees it.
            return super().changeform_view(request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"may_ask_why": may_ask(request), **(extra_context or {})}
        return super().changelist_view(request, context)
