"""The sitemap's routes. Include them at the root: sites at a sub-path are served from there too."""

from typing import Any

from django.urls import path, register_converter

from django_xmlsitemap import converters, hooks, views
from django_xmlsitemap.protocol.xml import STYLESHEET
from django_xmlsitemap.publishing.responses import ARCHIVE, TEXT

register_converter(converters.ProviderName, "xmlsitemap_provider")
register_converter(converters.OldSection, "xmlsitemap_section")
register_converter(converters.FileNumber, "xmlsitemap_number")
register_converter(converters.Directory, "xmlsitemap_directory")

_FILE = "sitemap-<xmlsitemap_provider:provider>-<xmlsitemap_number:number>"
_ROUTES: list[tuple[str, Any, str, dict[str, Any]]] = [
    ("sitemap.xml", views.index, "index", {}),
    ("sitemap.xml.gz", views.index, "index-gz", {"content_type": ARCHIVE}),
    ("sitemap.txt", views.complete_list, "text", {}),
    ("sitemap.html", views.index_page, "html", {}),
    ("sitemap.css", views.stylesheet, "css", {"name": "sitemap.css"}),
    (STYLESHEET, views.stylesheet, "xml-css", {"name": STYLESHEET}),
    ("sitemap.atom", views.feed, "atom", {"name": "sitemap.atom"}),
    ("sitemap.rss", views.feed, "rss", {"name": "sitemap.rss"}),
    (f"{_FILE}.xml", views.file, "file", {}),
    (f"{_FILE}.xml.gz", views.file, "file-gz", {"content_type": ARCHIVE}),
    (f"{_FILE}.txt", views.file, "file-text", {"content_type": TEXT}),
    (f"{_FILE}.html", views.file_page, "file-html", {}),
    ("sitemap-<xmlsitemap_section:section>.xml", views.old_section, "old-section", {}),
]
for _feature in hooks.all_features():
    for _name, _route in _feature.routes.items():
        register_converter(converters.of_feature(_feature, _route), f"xmlsitemap_{_name}")
        _options = {"feature": _feature, "route": _route}
        _ROUTES.append((f"<xmlsitemap_{_name}:name>", views.of_feature, _name, _options))

app_name = "xmlsitemap"
urlpatterns = [
    path(directory + route, view, options, name=name)
    for directory in ("", "<xmlsitemap_directory:directory>")
    for route, view, name, options in _ROUTES
]
