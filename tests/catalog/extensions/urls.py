from django.conf.urls.i18n import i18n_patterns
from django.urls import include, path

from tests.urls import page

urlpatterns = [
    path("", include("django_xmlsitemap.urls")),
    *i18n_patterns(path("blog/<str:slug>/", page, name="post")),
]
