"""The sitemap's routes. Include them at the root: sites at a sub-path are served from there too."""

from django.urls import path, register_converter

from django_xmlsitemap import converters, key_file, views
from django_xmlsitemap.notifiers.hub.view import HubName, hub

register_converter(converters.ProviderName, "xmlsitemap_provider")
register_converter(converters.FileNumber, "xmlsitemap_number")
register_converter(converters.Directory, "xmlsitemap_directory")
register_converter(key_file.Key, "xmlsitemap_key")
register_converter(HubName, "xmlsitemap_hub")

_FILE = "sitemap-<xmlsitemap_provider:provider>-<xmlsitemap_number:number>"
_ROUTES = [
    ("sitemap.xml", views.index, "index"),
    (f"{_FILE}.xml", views.file, "file"),
    ("<xmlsitemap_key:key>.txt", key_file.view, "key"),
    ("<xmlsitemap_hub:name>", hub, "hub"),
]

app_name = "xmlsitemap"
urlpatterns = [
    path(directory + route, view, name=name)
    for directory in ("", "<xmlsitemap_directory:directory>")
    for route, view, name in _ROUTES
]
