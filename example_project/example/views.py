from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from blog.models import Post
from pages.models import Page


def home(request: HttpRequest) -> HttpResponse:
    context = {
        "posts": Post.objects.public().select_related("category")[:6],
        "sections": Page.objects.published().filter(parent=None),
    }
    return render(request, "home.html", context)
