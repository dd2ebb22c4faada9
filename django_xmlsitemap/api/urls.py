"""The service's routes, for a project to include under any prefix."""

from django_xmlsitemap.features.service.urls import app_name, urlpatterns

__all__ = ["app_name", "urlpatterns"]
