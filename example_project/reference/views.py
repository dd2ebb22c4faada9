from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from reference.models import DOT_SEGMENTS, Command

DOT_NAMES = {segment: name for name, segment in DOT_SEGMENTS.items()}


def index(request: HttpRequest) -> HttpResponse:
    commands = Command.objects.select_related("platform").order_by("-updated", "pk")
    page = Paginator(commands, 60).get_page(request.GET.get("page"))
    return render(request, "reference/index.html", {"page_obj": page})


def detail(request: HttpRequest, language: str, platform: str, segment: str) -> HttpResponse:
    versions = Command.objects.select_related("platform").filter(
        platform__name=platform, name=DOT_NAMES.get(segment, segment)
    )
    command = get_object_or_404(versions, language=language)
    context = {"command": command, "translations": versions.exclude(pk=command.pk)}
    return render(request, "reference/detail.html", context)
