from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("django_xmlsitemap.urls")),
    path("admin/", admin.site.urls),
    path("", include("cms.urls")),
]
