from django.urls import include, path

urlpatterns = [path("api/", include("django_xmlsitemap.api.urls")), path("", include("tests.urls"))]
