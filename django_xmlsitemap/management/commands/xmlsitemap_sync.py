from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from django_xmlsitemap.catalog.context import SectionContext, SyncCounts
from django_xmlsitemap.catalog.jobs import sync_warnings
from django_xmlsitemap.catalog.jobs.forced_sync import sync
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.health.causes import and_others, by_cause
from django_xmlsitemap.health.providers import page_problems
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import get_sites


class Command(SitemapCommand):
    help = "Reads every page again now, and prints what that added, changed and removed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("provider", nargs="*", help="Only these providers.")
        parser.add_argument(
            "--dry-run",
            action="store_true",
            help="List the URLs that would be added, moved and removed, and store nothing.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["verbosity"] and registry.is_empty():
            self.stderr.write(
                f"{registry.NO_PROVIDER} {registry.NO_PROVIDER_HINT}", self.style.WARNING
            )
        shown = options["verbosity"] and self.stderr.isatty()
        # There is no total, as counting a large table is slow.
        with tqdm(desc="Reading", unit=" pages", disable=not shown, leave=False) as bar:
            (self._dry_run if options["dry_run"] else self._sync)(bar, options)

    def _sync(self, bar: Any, options: dict[str, Any]) -> None:
        pages = providers = 0
        for context in sync(options["provider"], Budget(), bar.update):
            bar.clear()
            if options["verbosity"] and (options["provider"] or not _is_unused(context)):
                self._report(context)
            pages += context.counts.failed
            providers += bool(context.section.error)
        if providers:
            raise CommandError(f"{providers} of the providers failed. Their entries are kept.")
        if pages:
            raise CommandError(f"{pages:,} of the pages failed. The rest are up to date.")

    def _dry_run(self, bar: Any, options: dict[str, Any]) -> None:
        # Only a dry run needs a Python that was built with sqlite3.
        from django_xmlsitemap.catalog.jobs import dry_run

        counts: Counter[str] = Counter()

        def failed_pages() -> Iterator[tuple[str, str]]:
            """Print each other finding as it comes."""
            for kind, provider, text in dry_run.compare(options["provider"], bar.update):
                counts[kind] += 1
                if kind == dry_run.PAGE_FAILED:
                    yield provider, text
                elif options["verbosity"]:
                    bar.clear()
                    self.stdout.write(f"{provider}: {kind} {text}")

        # The text is a row's key, and then its problem.
        failures = by_cause(failed_pages(), lambda page: page[0] + page[1].partition(": ")[2])
        if options["verbosity"]:
            bar.clear()
            for (provider, text), others in failures:
                self.stdout.write(f"{provider}: {dry_run.PAGE_FAILED} {text}{and_others(others)}")
            self.stdout.write(
                f"Would add {counts[dry_run.ADD]:,}, move {counts[dry_run.MOVE]:,} and remove "
                f"{counts[dry_run.REMOVE]:,}. Nothing was stored."
            )
        if providers := counts[dry_run.PROVIDER_FAILED]:
            raise CommandError(f"{providers} of the providers failed.")
        if pages := counts[dry_run.PAGE_FAILED]:
            raise CommandError(f"{pages:,} of the pages failed.")

    def _report(self, context: SectionContext) -> None:
        counts = context.counts
        name = context.section.provider + (
            f" on {context.site.url}" if len(get_sites()) > 1 else ""
        )
        self.stdout.write(
            f"{name}: {counts.added} added, {counts.changed} changed, {counts.removed} removed"
            + (f", {counts.failed} failed" if counts.failed else "")
        )
        if context.section.error:
            self.stdout.write(f"  {context.section.error}", self.style.ERROR)
        for warning in sync_warnings.shown(context.section):
            self.stdout.write(f"  {warning}", self.style.WARNING)
        for problem in page_problems(context.section):
            self.stdout.write(f"  {problem.message}", self.style.WARNING)


def _is_unused(context: SectionContext) -> bool:
    return (
        registry.is_supplement(context.section.provider)
        and context.counts == SyncCounts()
        and not context.section.error
        and not context.entries.exists()
    )
