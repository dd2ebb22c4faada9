from django.urls import path

from recipes import views

app_name = "recipes"
urlpatterns = [
    path("", views.index, name="index"),
    path("<slug:slug>/", views.detail, name="detail"),
]
