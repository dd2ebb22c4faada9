"""Problems of a site's export to EXPORT_STORAGE."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils.translation import gettext as _

from django_xmlsitemap.conf import settings
from django_xmlsitemap.features.export.exporter import LAST_EXPORT
from django_xmlsitemap.features.export.models import Export
from django_xmlsitemap.features.export.site_export import stamps
from django_xmlsitemap.health.problems import Problem
from django_xmlsitemap.models import Lease
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import Site

_STALE_AFTER = timedelta(minutes=15)


def export_problems(site: Site) -> Iterator[Problem]:
    """Yield an error if the export failed, or is behind with no export coming by."""
    if settings.STAGING:
        return
    rows = list(Export.objects.filter(place=Export.STORAGE, site=site.name).order_by("-pk"))
    if error := next((row.error for row in rows if row.error), None):
        yield Problem(
            f"The export failed, and will be tried again: {error}",
            is_error=True,
            summary=_("The sitemap could not be copied to its storage. This will be tried again."),
        )
    elif not rows or not rows[0].exported_at:
        yield Problem(
            "Nothing has been exported yet. xmlsitemap_run shows why, or does it.",
            is_error=True,
            summary=_("The sitemap has not been copied to its storage yet."),
        )
    elif rows[0].stamp != stamps(site).get(site.name):
        passes = Lease.objects.filter(name=LAST_EXPORT).values_list("until", flat=True)
        if max([rows[0].exported_at, *filter(None, passes)]) < now() - _STALE_AFTER:
            yield Problem(
                f"The export is stale, from {rows[0].exported_at:%Y-%m-%d %H:%M} UTC. "
                "Schedule xmlsitemap_run or the export task.",
                is_error=True,
                summary=_("The stored copy of the sitemap lacks the latest changes."),
            )


def sites_with_failing_exports() -> set[str]:
    """Return the names of the sites whose last export failed."""
    failed = Export.objects.filter(place=Export.STORAGE).exclude(error="")
    return set() if settings.STAGING else set(failed.values_list("site", flat=True))
