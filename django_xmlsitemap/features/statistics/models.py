"""What crawlers fetched, and how the maps changed."""

from hashlib import sha1

from django.db import models

from django_xmlsitemap.models.base import InstantField, Table
from django_xmlsitemap.models.maps import SiteMap


def fetch_id(*key: object) -> int:
    """Return the primary key of the row that counts one kind of fetch."""
    digest = sha1(" ".join(map(str, key)).encode(), usedforsecurity=False).digest()
    return int.from_bytes(digest[:8], signed=True)


class Fetch(Table):
    """A count of requests. It names its site and file, so that recording looks nothing up.

    The kinds share a table because a request may write only one statement.
    """

    class Kind(models.TextChoices):
        # One for each day, file, crawler and status.
        FILE = "file"
        # The same for all files together. Older days are folded into these.
        TOTAL = "total"
        # When a search engine last got a file, on whatever day.
        LATEST = "latest"
        # The same, counting only requests from the engine's own addresses.
        LATEST_VERIFIED = "proven"

    id = models.BigIntegerField(primary_key=True)
    kind = models.CharField(max_length=6, choices=Kind)
    site = models.CharField(max_length=255)
    day = models.DateField()
    file = models.CharField(max_length=150, default="")
    # Empty for a user agent that no known crawler uses.
    crawler = models.CharField(max_length=50, default="")
    status = models.SmallIntegerField()
    requests = models.BigIntegerField(default=1)
    # Those of them that came from the crawler's published addresses.
    verified = models.BigIntegerField(default=0, db_default=0)
    last_at = InstantField()
    is_sample = models.BooleanField(default=False)

    class Meta(Table.Meta):
        indexes = (
            models.Index(fields=["site", "kind", "day"], name="xmlsitemap_fetch_site"),
            models.Index(fields=["kind", "day"], name="xmlsitemap_fetch_age"),
        )

    def __str__(self) -> str:
        return f"{self.day} {self.crawler} {self.file} {self.status}"


class AddressList(Table):
    """The networks that a search engine says its crawler uses."""

    crawler = models.CharField(max_length=50, unique=True)
    # The last good list, separated by spaces.
    networks = models.TextField(default="")
    fetched_at = InstantField(null=True)
    # Where the last try went, why it failed, and when the next is due.
    url = models.TextField(default="")
    error = models.TextField(default="")
    due_at = InstantField(null=True)

    def __str__(self) -> str:
        return self.crawler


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
