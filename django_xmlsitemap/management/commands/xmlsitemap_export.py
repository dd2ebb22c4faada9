from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from django_xmlsitemap.features.export import exporter
from django_xmlsitemap.management.base import SitemapCommand


class Command(SitemapCommand):
    help = "Writes every site's index and files to a directory, for a static host to serve."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("directory", help="The static host's root. It is made if need be.")

    def handle(self, *args: Any, **options: Any) -> None:
        given = str(options["directory"])
        if not given.strip() or "://" in given:
            raise CommandError(f"{given!r} is not a directory. For a bucket, set EXPORT_STORAGE.")
        path = Path(given).expanduser()
        try:
            result = exporter.to_directory(path)
        except OSError as error:
            raise CommandError(f"{path} cannot be written to: {error}") from error
        if options["verbosity"]:
            self.stdout.write(f"{path}: {result.written:,} written, {result.removed:,} removed.")
        if result.failures:
            raise CommandError("\n".join(result.failures))
