from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from django_xmlsitemap.catalog.context import Tally, Work
from django_xmlsitemap.catalog.jobs.forced_sync import sync
from django_xmlsitemap.db.locks import Budget
from django_xmlsitemap.health.status import page_problems
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.providers.registry import BUILT_IN
from django_xmlsitemap.sites import get_sites


class Command(SitemapCommand):
    help = "Reads every page again now, and prints what that added, changed and removed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("provider", nargs="*", help="Only these providers.")

    def handle(self, *args: Any, **options: Any) -> None:
        shown = options["verbosity"] and self.stderr.isatty()
        pages = providers = 0
        # There is no total, as counting a large table is slow.
        with tqdm(desc="Reading", unit=" pages", disable=not shown, leave=False) as bar:
            for work in sync(options["provider"], Budget(), bar.update):
                bar.clear()
                unused = work.section.provider == BUILT_IN and work.tally == Tally()
                if options["verbosity"] and (options["provider"] or not unused):
                    self._report(work)
                pages += work.tally.failed
                providers += bool(work.section.error)
        if providers:
            raise CommandError(f"{providers} of the providers failed. Their entries are kept.")
        if pages:
            raise CommandError(f"{pages:,} of the pages failed. The rest are up to date.")

    def _report(self, work: Work) -> None:
        tally = work.tally
        name = work.section.provider + (f" on {work.site.url}" if len(get_sites()) > 1 else "")
        self.stdout.write(
            f"{name}: {tally.added} added, {tally.changed} changed, {tally.removed} removed"
            + (f", {tally.failed} failed" if tally.failed else "")
        )
        if work.section.error:
            self.stdout.write(f"  {work.section.error}", self.style.ERROR)
        for problem in page_problems(work.section):
            self.stdout.write(f"  {problem.message}", self.style.WARNING)
