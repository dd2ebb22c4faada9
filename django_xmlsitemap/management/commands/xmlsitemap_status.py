import json
from typing import Any

from django.core.management.base import CommandError, CommandParser, no_translations

from django_xmlsitemap import health
from django_xmlsitemap.features.search_console.status import ReadBack, Report
from django_xmlsitemap.features.statistics.figures import DEFAULT_DAYS
from django_xmlsitemap.health.report import as_json, report
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.models import State
from django_xmlsitemap.sites import get_sites

_MOST_DAYS = 3660
_MOST_FILES = 10


class Command(SitemapCommand):
    help = "Shows the sitemap's counts and problems, and exits with 1 if any is an error."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--json", action="store_true", help="Print all of the dashboard's figures."
        )
        parser.add_argument("--site", metavar="NAME", help="Show only this site.")
        parser.add_argument(
            "--days", type=int, default=DEFAULT_DAYS, help="The days of history in the JSON."
        )

    @no_translations
    def handle(self, *args: Any, **options: Any) -> None:
        sites = [site for site in get_sites() if options["site"] in (None, site.name)]
        if options["site"] is not None and not sites:
            raise CommandError(f"No site in SITES has the NAME {options['site']!r}.")
        if not 1 <= options["days"] <= _MOST_DAYS:
            raise CommandError(f"--days must be from 1 to {_MOST_DAYS}.")
        status = health.status(sites)
        if options["json"]:
            self.stdout.write(json.dumps(report(sites, status, options["days"]), default=as_json))
        else:
            self._in_words(status)
        if not status.healthy:
            raise CommandError("The sitemap is unhealthy.")

    def _in_words(self, status: health.Status) -> None:
        self._problems(status.problems, "")
        for site in status.sites:
            self.stdout.write(site.index_url, self.style.MIGRATE_HEADING)
            self._problems(site.problems, "  ")
            for provider in site.providers:
                counts = [
                    f"{provider.urls.get(state, 0)} {state}"
                    for state in State.values
                    if state == State.LISTED or state in provider.urls
                ]
                synced = provider.synced_at
                self.stdout.write(
                    f"  {provider.name}: {', '.join(counts)}; files: {provider.files}; "
                    f"changes waiting: {provider.pending}; "
                    + (f"synced {synced:%Y-%m-%d %H:%M} UTC" if synced else "never synced")
                )
            if site.search_console:
                self._google(site.search_console)

    def _google(self, found: ReadBack) -> None:
        read = f"read {found.read_at:%Y-%m-%d %H:%M} UTC" if found.read_at else "never read"
        label = " (sample data)" if found.is_sample else ""
        self.stdout.write(
            f"  Search Console{label}: {read}; inspections in 24 hours: {found.inspections} of "
            f"{found.inspections_per_day}; requests waiting: {found.requests_waiting}"
        )
        files = sorted(found.files, key=lambda f: (-f.errors, -f.warnings, not f.is_pending))
        for item in [found.index, *files[:_MOST_FILES]] if found.index else []:
            self.stdout.write(f"    {item.url}: {_standing(item)}")
        if len(files) > _MOST_FILES:
            self.stdout.write(f"    --json has all {len(files)} files.")

    def _problems(self, problems: list[health.Problem], indent: str) -> None:
        for problem in problems:
            if problem.is_error:
                self.stdout.write(f"{indent}Error: {problem.message}", self.style.ERROR)
            else:
                self.stdout.write(f"{indent}Warning: {problem.message}", self.style.WARNING)


def _standing(item: Report) -> str:
    at = item.downloaded_at
    parts = [f"downloaded {at:%Y-%m-%d %H:%M} UTC" if at else "never downloaded"]
    if item.is_pending:
        parts.append("pending")
    if item.url_count is not None:
        parts.append(f"URLs: {item.url_count}")
    return "; ".join([*parts, f"errors: {item.errors}", f"warnings: {item.warnings}"])
