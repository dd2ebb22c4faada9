"""Keeps the project's own screens working when the sitemap's part of them cannot."""

import logging
from contextlib import suppress

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.catalog.standing.rows import entries
from django_xmlsitemap.db.connections import connection, savepoint
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.sites import get_sites

logger = logging.getLogger("django_xmlsitemap")

UNAVAILABLE = _("The sitemap cannot be consulted just now. Try again in a moment.")


def is_available(request: HttpRequest) -> bool:
    """Say whether a screen can have its sitemap part. It is found out once for each request.

    It cannot if code was deployed before `migrate` has run, or if the `SITES` function raises.
    """
    known = vars(request)
    if "_xmlsitemap_available" not in known:
        known["_xmlsitemap_available"] = _probe()
    return bool(known["_xmlsitemap_available"])


def _probe() -> bool:
    try:
        with savepoint(connection().alias), suppress(ConfigurationError):
            for rows in (Rule.objects.all(), entries()):
                list(rows.filter(pk=0))  # Unlike `exists()`, this names every column.
            get_sites()
    except Exception:
        logger.exception("A screen is shown without its sitemap part.")
        return False
    return True
