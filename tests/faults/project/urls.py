from django.http import HttpResponse
from django.urls import include, path

urlpatterns = [
    path("", include("django_xmlsitemap.urls")),
    path("blog/<str:slug>/", lambda request, slug: HttpResponse(slug), name="post"),
]
