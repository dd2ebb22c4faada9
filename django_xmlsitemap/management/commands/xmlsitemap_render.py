import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from django_xmlsitemap.features.service import one_off, schemas
from django_xmlsitemap.management.base import SitemapCommand


class Command(SitemapCommand):
    help = "Turns the service's JSON into a sitemap, on standard output."
    # It uses no provider, site or database.
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="A JSON file, or - for standard input.")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["file"]
        try:
            with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as source:
                document = schemas.load(source, schemas.Document)
        except OSError as error:
            raise CommandError(f"{name} cannot be read: {error.strerror}.") from error
        self.stdout.write(one_off.render(document).decode())
