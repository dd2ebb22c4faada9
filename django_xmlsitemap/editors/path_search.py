"""Looks for text in the entries' paths. No index helps, so the comparison must be cheap."""

from django.db.models import Q
from django.db.models.functions import Collate, Lower
from django.db.models.lookups import Contains

from django_xmlsitemap.db.connections import connection


def path_contains(encoded: str) -> Q:
    """Select the entries whose path holds this percent-encoded text, in either case."""
    if connection().vendor != "postgresql":
        return Q(path__icontains=encoded)
    # The text is ASCII. Changing case by the database's own locale takes several times as long.
    return Q(Contains(Lower(Collate("path", "C")), encoded.lower()))
