"""The service's routes, for a project to include under any prefix."""

from django.urls import path, re_path

from django_xmlsitemap.features.service import views

app_name = "xmlsitemap-api"
urlpatterns = [
    path("sitemap", views.sitemap, name="sitemap"),
    path("sets/<str:name>", views.stored_set, name="set"),
    path("openapi.json", views.description, name="openapi"),
    # A redirect would lose the body, so a final slash is answered too.
    path("sitemap/", views.sitemap),
    # This also lets an empty name, or one with a slash, be refused in JSON.
    re_path(r"^sets/(?P<name>.*?)/?$", views.stored_set),
]
