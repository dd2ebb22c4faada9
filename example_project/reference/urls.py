from django.urls import path, re_path

from reference import views
from reference.models import LANGUAGE_PATTERN

app_name = "reference"
urlpatterns = [
    path("reference/", views.index, name="index"),
    re_path(
        rf"^(?P<language>{LANGUAGE_PATTERN})/(?P<platform>[-\w]+)/(?P<segment>[^/\x00]+)/$",
        views.detail,
        name="detail",
    ),
]
