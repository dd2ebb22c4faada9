from django.apps import apps
from django.conf.urls.i18n import i18n_patterns
from django.urls import include, path

urlpatterns = [
    path("", include("django_xmlsitemap.urls")),
    *i18n_patterns(path("catalogue/", apps.get_app_config("catalogue").urls)),
]
