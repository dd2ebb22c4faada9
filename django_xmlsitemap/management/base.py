"""What the commands share."""

import gc
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from django_xmlsitemap.exceptions import SitemapError


class SitemapCommand(BaseCommand):
    """Reports the package's errors as a message, without a traceback."""

    def run_from_argv(self, argv: list[str]) -> None:
        # The process is ours. Batches are freed without the collector, whose scans cost a tenth.
        gc.set_threshold(100_000)
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except SitemapError as error:
            raise CommandError(error) from error
