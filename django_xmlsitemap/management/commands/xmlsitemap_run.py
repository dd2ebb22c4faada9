from typing import Any

from django.core.management.base import CommandError

from django_xmlsitemap import operations
from django_xmlsitemap.management.base import SitemapCommand


class Command(SitemapCommand):
    help = "Does all the sitemap's work that is due, once, and exits. It is silent unless it fails."

    def handle(self, *args: Any, **options: Any) -> None:
        if failures := operations.run():
            raise CommandError("\n".join(failures))
