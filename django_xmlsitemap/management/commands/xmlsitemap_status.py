import json
from itertools import chain
from typing import Any

from django.core.management.base import CommandError, CommandParser, no_translations

from django_xmlsitemap import health, hooks
from django_xmlsitemap.health.report import as_json, report
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.models import State
from django_xmlsitemap.sites import Site, get_sites

_MOST_DAYS = 3660


class Command(SitemapCommand):
    help = "Shows the sitemap's counts and problems, and exits with 1 if any is an error."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--json", action="store_true", help="Print all of the dashboard's figures."
        )
        parser.add_argument("--site", metavar="NAME", help="Show only this site.")
        parser.add_argument("--days", type=int, default=30, help="The days of history in the JSON.")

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
            self._in_words(sites, status)
        if not status.healthy:
            raise CommandError("The sitemap is unhealthy.")

    def _in_words(self, sites: list[Site], status: health.Status) -> None:
        self._problems(status.problems, "")
        for each, site in zip(sites, status.sites, strict=True):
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
            for line in chain(*hooks.status_lines(each)):
                self.stdout.write(f"  {line}")

    def _problems(self, problems: list[health.Problem], indent: str) -> None:
        for problem in problems:
            if problem.is_error:
                self.stdout.write(f"{indent}Error: {problem.message}", self.style.ERROR)
            else:
                self.stdout.write(f"{indent}Warning: {problem.message}", self.style.WARNING)
