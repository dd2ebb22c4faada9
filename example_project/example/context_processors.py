from django.http import HttpRequest

from pages.models import Page
from reference.models import Command


def navigation(request: HttpRequest) -> dict[str, object]:
    """Give templates the menu. Nothing is queried unless a template uses it."""
    return {
        "menu": Page.objects.published().filter(parent=None),
        "has_reference": Command.objects.exists,
    }
