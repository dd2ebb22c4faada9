"""What the commands share."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError

from django_xmlsitemap.exceptions import SitemapError


class SitemapCommand(BaseCommand):
    """Reports the package's errors as a message, without a traceback."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except SitemapError as error:
            raise CommandError(error) from error
