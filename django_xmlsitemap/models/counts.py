"""How many entries there are of each kind, so that no screen has to read them all."""

from django.db import models

from django_xmlsitemap.models.base import Table
from django_xmlsitemap.models.maps import Section


class EntryCount(Table):
    """One of a section's running totals. See `catalog/entries/counts.py`."""

    section = models.ForeignKey(Section, models.CASCADE, related_name="counts")
    name = models.CharField(max_length=20)
    total = models.BigIntegerField()

    class Meta(Table.Meta):
        constraints = (
            models.UniqueConstraint(fields=["name", "section"], name="xmlsitemap_count_unique"),
        )

    def __str__(self) -> str:
        return f"{self.name}: {self.total}"
