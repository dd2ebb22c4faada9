"""What each notifier has sent, and has yet to send."""

from django.db import models

from django_xmlsitemap.models.base import InstantField, Table
from django_xmlsitemap.models.maps import Section, SiteMap


class NotifierState(Table):
    """One notifier's place in one site's changes. It is made with the first change to send."""

    site = models.ForeignKey(
        SiteMap, models.CASCADE, related_name="notifier_states", db_index=False
    )
    notifier = models.CharField(max_length=100)
    # The id of the last UrlChange that was sent.
    cursor = models.BigIntegerField(default=0)
    # The first unsent change, if any, and the latest one. Both are written under the lock.
    waiting_since = InstantField(null=True)
    changed_at = InstantField(null=True)
    # When a round was last completed.
    last_sent_at = InstantField(null=True)
    # When a round that failed or was cut short goes on.
    retry_at = InstantField(null=True)
    failures = models.IntegerField(default=0)
    stopped = models.BooleanField(default=False)
    problem = models.TextField(default="")
    # A digest of the options that had the problem. Other options start afresh.
    options = models.CharField(max_length=64, default="")

    class Meta(Table.Meta):
        constraints = (
            models.UniqueConstraint(fields=["site", "notifier"], name="xmlsitemap_notifier_unique"),
        )

    def __str__(self) -> str:
        return self.notifier


class Removal(Table):
    """A URL that vanished from its provider lately. See `catalog.entries.removals`."""

    section = models.ForeignKey(
        Section, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    url_hash = models.BigIntegerField(db_index=True)
    path = models.TextField()
    # As `UrlChange.base`.
    base = models.TextField()
    at = InstantField()
    # Whether it is kept out of the notifiers' queue.
    is_held = models.BooleanField(default=False)
    # True if a notifier has sent the removal, or had yet to send an earlier change of the page.
    announce_return = models.BooleanField(default=False)

    class Meta(Table.Meta):
        indexes = (
            models.Index(fields=["section", "is_held", "at"], name="xmlsitemap_removal_recent"),
        )

    def __str__(self) -> str:
        return self.path


class Submission(Table):
    """One request that a notifier made. `status` is empty when no answer came."""

    site = models.ForeignKey(SiteMap, models.CASCADE, related_name="submissions")
    notifier = models.CharField(max_length=100)
    at = InstantField(db_index=True)
    url_count = models.IntegerField(default=0)
    status = models.IntegerField(null=True)
    succeeded = models.BooleanField(default=False)
    answer = models.TextField(default="")
    is_sample = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.notifier}: {self.status or 'no answer'}"
