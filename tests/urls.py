from django.contrib import admin
from django.http import HttpResponse
from django.urls import include, path


def page(request, **kwargs):
    return HttpResponse("A page of the project.", content_type="text/plain")


urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("django_xmlsitemap.urls")),
    path("blog/<str:slug>/", page, name="post"),
    path("humans.txt", page),
]
