"""The views that crawlers fetch."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings as django_settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from django_xmlsitemap import statistics
from django_xmlsitemap.catalog.locking import Budget
from django_xmlsitemap.exceptions import NotReadyError, SitemapError
from django_xmlsitemap.publishing import documents, responses
from django_xmlsitemap.sites import Site, get_sites

logger = logging.getLogger("django_xmlsitemap")
View = Callable[..., HttpResponseBase]


def _public(view: Callable[..., HttpResponseBase | None]) -> View:
    """Make a view of a site: open to all, counted, outside ATOMIC_REQUESTS, and never a 500."""

    @wraps(view)
    def answer(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        site = None
        try:
            if (site := _site_of(request)) is None:
                return responses.in_words(404, "No sitemap is kept at this address.")
            response = view(request, site, **kwargs)
        except NotReadyError:
            response = responses.unavailable()
        except (SitemapError, DatabaseError):
            logger.exception("The sitemap at %r could not be served.", request.path)
            response = responses.unavailable()
        if response is None:
            response = responses.in_words(404, "There is no such file. sitemap.xml names them all.")
        if site:
            statistics.record(request, site, response.status_code, kwargs)
        return response

    wrapped: View = login_not_required(csrf_exempt(require_safe(answer)))
    for alias in django_settings.DATABASES:
        wrapped = transaction.non_atomic_requests(using=alias)(wrapped)
    return wrapped


def _site_of(request: HttpRequest) -> Site | None:
    sites = get_sites()
    if len(sites) == 1:
        return next(iter(sites))
    return sites.served_at(request.get_host(), request.path[: request.path.rindex("/") + 1])


@_public
def index(request: HttpRequest, site: Site, **kwargs: Any) -> HttpResponseBase:
    """Serve sitemap.xml."""
    response = responses.respond(request, documents.index(site, Budget.for_request()))
    if response is None:
        return responses.in_words(404, "This site has no pages to list, so it has no sitemap.")
    return response


@_public
def file(
    request: HttpRequest, site: Site, provider: str, number: int, **kwargs: Any
) -> HttpResponseBase | None:
    """Serve one file of the index."""
    return responses.respond(request, documents.file(site, provider, number, Budget.for_request()))
