"""The state of each site's map, with its problems. It only reads."""

from django_xmlsitemap.health.status import Problem, SiteStatus, Status, note_run, status

__all__ = ["Problem", "SiteStatus", "Status", "note_run", "status"]
