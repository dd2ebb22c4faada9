"""URLs that editors enter by hand, for pages that no provider knows."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.admin import typed_urls
from django_xmlsitemap.admin.unique import UniqueRowsAdmin
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import StoredUrl
from django_xmlsitemap.models.sets import url_identity
from django_xmlsitemap.protocol import fields, locations
from django_xmlsitemap.sites import Site, get_sites

if TYPE_CHECKING:
    _Form = forms.ModelForm[StoredUrl]
else:
    _Form = forms.ModelForm


class ExtraUrlForm(_Form):
    path = forms.CharField(
        label=_("URL"),
        widget=forms.TextInput({"class": "vLargeTextField"}),
        help_text=_("A full URL on this site, or a path such as /brochure.pdf."),
    )
    site = forms.ChoiceField(
        label=_("Site"), required=False, help_text=_("For a path. A full URL names its own site.")
    )
    lastmod = forms.CharField(
        label=_("Last modified"),
        required=False,
        help_text=_("A date such as 2024-03-09. Leave it empty unless you know it."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        site: Any = self.fields["site"]
        site.choices = typed_urls.site_choices(self.instance.site)

    def clean_lastmod(self) -> str:
        text = self.cleaned_data["lastmod"]
        try:
            return fields.format_date(fields.parse_date(text)) if text else ""
        except InvalidValueError as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if "path" not in data or "site" not in data:
            return data
        try:
            site, url = _locate(data["path"], data["site"])
        except InvalidValueError as error:
            raise forms.ValidationError({"path": str(error)}) from error
        path = url.removeprefix(site.origin)
        same = StoredUrl.objects.filter(identity=url_identity(StoredUrl.EXTRA, site.name, path))
        if same.exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError({"path": _("%s is already an extra URL.") % url})
        self.instance.site = site.name
        return data | {"site": site.name, "path": path}


def _locate(text: str, site_name: str) -> tuple[Site, str]:
    sites = get_sites()
    chosen = sites.get(site_name) if site_name else next(iter(sites), None)
    if chosen is None:
        raise InvalidValueError(gettext("Choose a site that exists."))
    url = locations.resolve(typed_urls.completed(text), chosen.url)
    if (site := sites.containing(url)) is None:
        raise InvalidValueError(
            gettext("%(url)s is outside the site. Its URLs start with %(site)s.")
            % {"url": url, "site": chosen.url}
        )
    return site, url


@admin.register(StoredUrl)
class ExtraUrlAdmin(UniqueRowsAdmin):
    form = ExtraUrlForm
    list_display = ("url", "lastmod", "changefreq", "priority")
    search_fields = ("path",)
    ordering = ("-pk",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[StoredUrl]:
        return super().get_queryset(request).filter(set_name=StoredUrl.EXTRA)

    def get_fields(self, request: HttpRequest, obj: StoredUrl | None = None) -> Any:
        sites = get_sites()
        choice = len(sites) > 1 or (obj and not sites.get(obj.site))
        return ["path", *(["site"] if choice else []), "lastmod", "changefreq", "priority"]

    @admin.display(description=_("URL"), ordering="path")
    def url(self, stored: StoredUrl) -> str:
        site = get_sites().get(stored.site)
        return uri_to_iri(site.origin + stored.path if site else stored.path)
