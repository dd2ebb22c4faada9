"""The built-in hub's subscribers, with their queues."""

from django.db import models

from django_xmlsitemap.models.base import InstantField, Table
from django_xmlsitemap.models.maps import SiteMap, SitemapFile


class Subscription(Table):
    """A callback that confirmed that it wants a topic's changes."""

    site = models.ForeignKey(SiteMap, models.CASCADE, related_name="subscriptions")
    # The SHA-256 of the topic and the callback, which are too long to index.
    key = models.CharField(max_length=64, unique=True)
    topic = models.TextField()
    # The topic's file. With none, the topic is the index, which stands for all of them.
    file = models.ForeignKey(
        SitemapFile, models.DO_NOTHING, null=True, db_index=False, db_constraint=False
    )
    callback = models.TextField()
    secret = models.TextField(default="")
    expires_at = InstantField()
    failures = models.IntegerField(default=0)
    retry_at = InstantField(null=True)
    # Where the site was at the time: see `notifications.recording.made_for`.
    base = models.TextField()

    def __str__(self) -> str:
        return self.topic


class Undelivered(Table):
    """A URL that a subscriber is owed. It has one row, however often it changes meanwhile."""

    subscription = models.ForeignKey(
        Subscription, models.CASCADE, related_name="undelivered", db_index=False
    )
    url_hash = models.BigIntegerField()
    # The id of its latest `UrlChange`.
    change = models.BigIntegerField()

    class Meta(Table.Meta):
        constraints = (
            models.UniqueConstraint(
                fields=["subscription", "url_hash"], name="xmlsitemap_undelivered_unique"
            ),
        )

    def __str__(self) -> str:
        return str(self.url_hash)
