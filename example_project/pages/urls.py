from django.urls import re_path

from pages import views

app_name = "pages"
urlpatterns = [re_path(r"^(?P<path>[-\w/]+/)$", views.detail, name="detail")]
