"""A site's status with the features' figures: what `xmlsitemap_status --json` prints."""

from dataclasses import asdict
from typing import Any

from django_xmlsitemap import hooks
from django_xmlsitemap.health.status import SiteStatus, Status
from django_xmlsitemap.sites import Site


def _site_report(site: Site, status: SiteStatus, days: int) -> dict[str, Any]:
    """Return everything about one site. Its values are plain, or dataclasses."""
    found = {**vars(status), "healthy": status.healthy, "urls": status.urls}
    for part in [*(each.blank_report for each in hooks.all_features()), *hooks.report(site, days)]:
        found.update(part)
    return found


def report(sites: list[Site], status: Status, days: int) -> dict[str, Any]:
    """Return everything about the sites that a status was made for."""
    reports = [_site_report(*pair, days) for pair in zip(sites, status.sites, strict=True)]
    return {"healthy": status.healthy, **vars(status), "sites": reports}


def as_json(value: Any) -> Any:
    """Return what stands in JSON for a report's dataclass, date or time."""
    return value.isoformat() if hasattr(value, "isoformat") else asdict(value)
