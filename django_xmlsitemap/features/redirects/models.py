"""Where pages used to be."""

from django.db import models
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.models.base import InstantField, Table
from django_xmlsitemap.models.entries import Entry


class FormerAddress(Table):
    """An address that a page has left.

    It names the page's entry and not its next address. An entry follows its page, so after a move
    from /a/ to /b/ to /c/ both rows lead straight to /c/, and there is no chain to become a loop.
    """

    entry = models.ForeignKey(
        Entry, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    # As the entry had them.
    path = models.TextField()
    url_hash = models.BigIntegerField(db_index=True)
    moved_at = InstantField(_("moved on"), db_index=True)

    class Meta(Table.Meta):
        verbose_name = _("former address")
        verbose_name_plural = _("former addresses")
        default_permissions = ("delete", "view")

    def __str__(self) -> str:
        return uri_to_iri(self.path)
