from typing import Any

from django_xmlsitemap import health
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.models import State


class Command(SitemapCommand):
    help = "Shows the sitemap's counts and problems."

    def handle(self, *args: Any, **options: Any) -> None:
        status = health.status()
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

    def _problems(self, problems: list[health.Problem], indent: str) -> None:
        for problem in problems:
            if problem.is_error:
                self.stdout.write(f"{indent}Error: {problem.message}", self.style.ERROR)
            else:
                self.stdout.write(f"{indent}Warning: {problem.message}", self.style.WARNING)
