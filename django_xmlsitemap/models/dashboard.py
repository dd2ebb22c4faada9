"""The dashboard's place in the admin."""

from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.models.maps import SiteMap


class Dashboard(SiteMap):
    """Gives the dashboard its permissions and its line in the admin's index."""

    class Meta:
        proxy = True
        verbose_name = _("dashboard")
        verbose_name_plural = _("dashboard")
        default_permissions = ("view",)
        permissions = (("send_notifications", "Can notify search engines now"),)
