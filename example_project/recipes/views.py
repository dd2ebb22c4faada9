from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from recipes.models import Recipe


def index(request: HttpRequest) -> HttpResponse:
    return render(request, "recipes/index.html", {"recipes": Recipe.objects.public()})


def detail(request: HttpRequest, slug: str) -> HttpResponse:
    recipe = get_object_or_404(Recipe.objects.public(), slug=slug)
    return render(request, "recipes/detail.html", {"recipe": recipe})
