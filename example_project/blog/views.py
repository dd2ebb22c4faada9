from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from blog.models import Post


def index(request: HttpRequest) -> HttpResponse:
    posts = Post.objects.public().select_related("category")
    page = Paginator(posts, 12).get_page(request.GET.get("page"))
    return render(request, "blog/index.html", {"page_obj": page})


def detail(request: HttpRequest, slug: str) -> HttpResponse:
    post = get_object_or_404(Post.objects.public(), slug=slug)
    return render(request, "blog/detail.html", {"post": post})
