"""Work that is waiting or under way. It lives in the database, so any process can take it up."""

from django.db import models

from django_xmlsitemap.models.base import InstantField, Table
from django_xmlsitemap.models.maps import Section


class PendingChange(Table):
    """A note to read something again, written in the editor's transaction.

    It has no foreign key and no unique column, so that writing it waits for nobody. During an
    upgrade the previous release still writes to this table, so its columns must not change.
    """

    # What `key` is. Any other value of `via` is a relation path, and `key` a row at its end.
    ROW = ""
    EVERYTHING = "*"
    URL_PATTERN = "/"
    SCOPE = "#"
    # Before a relation path, or alone: `key` is a node of a tree, and stands for all below it too.
    BRANCH = "^"

    provider = models.CharField(max_length=100)
    # Empty for all of the provider's sites.
    site = models.CharField(max_length=255, default="")
    via = models.TextField(default=ROW)
    key = models.TextField(default="")
    created_at = InstantField()

    class Meta(Table.Meta):
        indexes = (models.Index(fields=["provider", "site"], name="xmlsitemap_pending_for"),)

    def __str__(self) -> str:
        return f"{self.provider} {self.via} {self.key}"


class KeyRange(Table):
    """What is left of a job: the keys after `after`, up to and including `until`.

    They are the provider's keys or, in a sweep, the entries' `source_number`.
    """

    class Kind(models.TextChoices):
        READ = "read"
        SWEEP = "sweep"

    section = models.ForeignKey(Section, models.CASCADE, related_name="key_ranges")
    kind = models.CharField(max_length=5, choices=Kind)
    after = models.JSONField(null=True)
    until = models.JSONField(null=True)
    # Raised with each step, so that only one of the processes that try a step stores it.
    steps = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.kind} after {self.after}"


class RecentWrite(Table):
    """The keys that one version of a section wrote. See `SectionContext.locked_after`."""

    section = models.ForeignKey(
        Section, models.DO_NOTHING, related_name="recent_writes", db_constraint=False
    )
    version = models.BigIntegerField()
    keys = models.JSONField()

    def __str__(self) -> str:
        return f"version {self.version}"


class Lease(Table):
    """The row of a lock or of a lease. See `db.locks` and `db.leases`."""

    name = models.CharField(max_length=40, unique=True)
    holder = models.CharField(max_length=32, default="")
    until = InstantField(null=True)

    def __str__(self) -> str:
        return self.name
