from typing import Any

from django.core.management.base import CommandParser

from django_xmlsitemap.explanations import explain
from django_xmlsitemap.management.base import SitemapCommand


class Command(SitemapCommand):
    help = "Says why a URL is in the sitemap, or out of it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("url", help="A path or an absolute URL.")

    def handle(self, *args: Any, **options: Any) -> None:
        answer = explain(options["url"])
        self.stdout.write(f"{'Listed' if answer.listed else 'Not listed'}: {answer.url}")
        self.stdout.write(answer.reason)
        if answer.file:
            self.stdout.write(f"File: {answer.file}")
        if answer.google:
            self.stdout.write(f"Google: {answer.google}")
