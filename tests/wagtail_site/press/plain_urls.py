from django.urls import include, path

urlpatterns = [path("", include("django_xmlsitemap.urls")), path("", include("wagtail.urls"))]
