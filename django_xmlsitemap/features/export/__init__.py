"""Copies the sites' files to a storage, for a static host to serve."""

from django_xmlsitemap import hooks
from django_xmlsitemap.conf import settings
from django_xmlsitemap.hooks import Feature, Job

feature = Feature(
    __name__,
    is_on=lambda: bool(settings.EXPORT_STORAGE),
    jobs={"export": Job("exporter.export", minutes=1)},
    listeners={
        hooks.checks: "checks.check_export",
        hooks.problems: "status.export_problems",
        hooks.failing_sites: "status.sites_with_failing_exports",
        hooks.publish: "exporter.publish",
    },
)
