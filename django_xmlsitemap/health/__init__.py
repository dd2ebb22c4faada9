"""The state of each site's map, with its problems. It only reads."""

from django_xmlsitemap.health.problems import Problem
from django_xmlsitemap.health.status import (
    SiteStatus,
    Status,
    failing_sites,
    is_running,
    note_run,
    status,
)

__all__ = ["Problem", "SiteStatus", "Status", "failing_sites", "is_running", "note_run", "status"]
