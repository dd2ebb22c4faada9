"""What has been exported, so that an idle site needs no look at the storage."""

from django.db import models

from django_xmlsitemap.models.base import InstantField, Table


class Export(Table):
    """One site's directory in one destination."""

    # The `place` of EXPORT_STORAGE. That of a directory is a hash of its path.
    STORAGE = "storage"

    place = models.CharField(max_length=40)
    site = models.CharField(max_length=255)
    directory = models.TextField()
    # The destination's mark and the state of the site's map, when the export last succeeded.
    mark = models.CharField(max_length=40, default="")
    stamp = models.CharField(max_length=40, default="")
    exported_at = InstantField(null=True)
    error = models.TextField(default="")

    class Meta(Table.Meta):
        indexes = (models.Index(fields=["place", "site"], name="xmlsitemap_export_of"),)

    def __str__(self) -> str:
        return self.site
