"""A site whose listings are written with no help from the providers, to be their oracle."""

from django.conf.urls.i18n import i18n_patterns
from django.contrib import admin
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import include, path
from django.views.generic import ListView

from tests.contrib.shop.models import Product
from tests.testapp.models import Post
from tests.urls import page


def public_products():
    return Product.objects.filter(Q(brand=None) | Q(brand__public=True), published=True)


def public_posts():
    return Post.objects.filter(Q(category=None) | Q(category__public=True), published=True)


class Listing(ListView):
    allow_empty = False
    paginate_by = 2
    items = field = None

    def get_queryset(self):
        return self.items().filter(**{f"{self.field}__slug": self.kwargs["slug"]}).order_by("pk")

    def render_to_response(self, context):
        return HttpResponse("A listing.")


def article(request, slug):
    return HttpResponse(get_object_or_404(public_posts(), slug=slug).title)


def listing(name, items, field):
    return path(f"{name}/<str:slug>/", Listing.as_view(items=items, field=field), name=name)


urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("django_xmlsitemap.urls")),
    path("", page, name="home"),
    path("about/", page, name="about"),
    path("blog/<str:slug>/", page, name="post"),
    path("article/<str:slug>/", article, name="article"),
    listing("taggit", public_products, "tags"),
    listing("label", public_products, "labels"),
    listing("tag", public_posts, "tags"),
    listing("category", public_posts, "category"),
    *i18n_patterns(path("story/<str:slug>/", page, name="story"), path("help/", page, name="help")),
    path("pages/", include("django.contrib.flatpages.urls")),
]
