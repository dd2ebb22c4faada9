"""URLs that no provider knows, kept in named sets."""

from hashlib import sha1
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from django_xmlsitemap.models.base import Table
from django_xmlsitemap.models.rules import CHANGEFREQ_CHOICES


def url_identity(set_name: str, site: str, path: str) -> str:
    """Return the hash that keeps a URL unique in its set."""
    return sha1(f"{set_name} {path} {site}".encode(), usedforsecurity=False).hexdigest()


class StoredUrl(Table):
    """One URL of a set. It is kept by site name and path, so that it survives a new domain."""

    # The set of the URLs that editors enter in the admin.
    EXTRA = "extra"

    set_name = models.CharField(_("set"), max_length=100, default=EXTRA)
    site = models.CharField(pgettext_lazy("sitemap", "site"), max_length=255)
    path = models.TextField(pgettext_lazy("sitemap", "URL"))
    # ISO 8601, with or without a time.
    lastmod = models.CharField(_("last modified"), max_length=32, blank=True, default="")
    changefreq = models.CharField(
        _("frequency"), max_length=7, choices=CHANGEFREQ_CHOICES, blank=True, default=""
    )
    priority = models.FloatField(
        _("priority"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
    )
    identity = models.CharField(max_length=40, unique=True, editable=False)

    class Meta(Table.Meta):
        verbose_name = _("extra URL")
        verbose_name_plural = _("extra URLs")
        default_permissions = ("add", "change", "delete", "view")
        indexes = (
            models.Index(fields=["set_name", "id"], name="xmlsitemap_stored_set"),
            models.Index(fields=["site", "id"], name="xmlsitemap_stored_site"),
        )

    def __str__(self) -> str:
        return uri_to_iri(self.path)

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.identity = url_identity(self.set_name, self.site, self.path)
        super().save(*args, **kwargs)
