"""What changed in a map, for statistics and notifications."""

from django.db import models

from django_xmlsitemap.models.base import InstantField, Table
from django_xmlsitemap.models.maps import SiteMap


class Update(Table):
    """How many URLs one batch of work added, changed and removed."""

    site = models.ForeignKey(SiteMap, models.CASCADE, related_name="updates")
    provider = models.CharField(max_length=100)
    at = InstantField(db_index=True)
    added = models.IntegerField(default=0)
    changed = models.IntegerField(default=0)
    removed = models.IntegerField(default=0)
    is_import = models.BooleanField(default=False)
    is_sample = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.provider}: +{self.added} ~{self.changed} -{self.removed}"


class UrlChange(Table):
    """A real change that notifiers have yet to send. It replaces any earlier one of its URL.

    Rows are written under their site's lock, so its ids commit in order and can be cursors.
    """

    class Action(models.TextChoices):
        ADDED = "added"
        CHANGED = "changed"
        REMOVED = "removed"

    site = models.ForeignKey(SiteMap, models.CASCADE, related_name="url_changes", db_index=False)
    path = models.TextField()
    url_hash = models.BigIntegerField(db_index=True)
    action = models.CharField(max_length=7, choices=Action)
    at = InstantField()
    # Where the site was at the time: see `catalog.entries.notifications.made_for`.
    base = models.TextField(null=True)  # noqa: DJ001 - older code leaves it out.

    class Meta(Table.Meta):
        indexes = (models.Index(fields=["site", "id"], name="xmlsitemap_change_order"),)

    def __str__(self) -> str:
        return f"{self.action} {self.path}"
