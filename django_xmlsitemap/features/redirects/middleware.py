"""The middleware that turns redirects on."""

from collections.abc import Callable
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction, sync_to_async
from django.http import HttpRequest, HttpResponseBase

from django_xmlsitemap.features.redirects.responses import redirect_if_moved


class MovedPagesMiddleware:
    """Answers 301 in place of 404 at the former address of a page.

    It is no `MiddlewareMixin`, which under ASGI would send every response through a thread.
    """

    sync_capable = async_capable = True
    # Moves are recorded only if some middleware has this.
    redirects_moved_pages = True

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response
        if iscoroutinefunction(get_response):
            markcoroutinefunction(self)

    def __call__(self, request: HttpRequest) -> Any:
        if iscoroutinefunction(self):
            return self._call_async(request)
        response = self.get_response(request)
        return redirect_if_moved(request, response) if _is_miss(request, response) else response

    async def _call_async(self, request: HttpRequest) -> Any:
        response = await self.get_response(request)
        if _is_miss(request, response):
            return await sync_to_async(redirect_if_moved)(request, response)
        return response


def _is_miss(request: HttpRequest, response: HttpResponseBase) -> bool:
    return response.status_code == 404 and request.method in ("GET", "HEAD")
