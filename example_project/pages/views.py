from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from pages.models import Page


def detail(request: HttpRequest, path: str) -> HttpResponse:
    page = get_object_or_404(Page.objects.published(), path=path)
    if request.user.is_anonymous and not Page.objects.public().filter(pk=page.pk).exists():
        return redirect_to_login(request.path)
    context = {"page": page, "children": page.children.published()}
    return render(request, "pages/detail.html", context)
