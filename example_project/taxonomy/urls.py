from django.urls import path

from taxonomy.models import Category, Tag
from taxonomy.views import index, term_listing

app_name = "taxonomy"
urlpatterns = [
    path("tags/", index, name="index"),
    path("tags/<slug:slug>/", term_listing, {"model": Tag}, name="tag"),
    path("tags/<slug:slug>/<int:number>/", term_listing, {"model": Tag}, name="tag"),
    path("categories/<slug:slug>/", term_listing, {"model": Category}, name="category"),
    path(
        "categories/<slug:slug>/<int:number>/", term_listing, {"model": Category}, name="category"
    ),
]
