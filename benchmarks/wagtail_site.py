"""Fills a Wagtail site with pages of one type, below its home page."""

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from wagtail.models import Locale, Page, Site

from benchmarks.database import vacuum
from benchmarks.site.models import StoryPage
from benchmarks.timing import Figures


def load(pages: int) -> Figures:
    """Insert the pages in bulk, since `add_child()` would take minutes."""
    # The tables that Wagtail's refer to must be there first.
    call_command("migrate", verbosity=0)
    call_command("migrate", run_syncdb=True, verbosity=0)
    Locale.objects.create(language_code="en")
    home = Page.add_root(title="Root").add_child(title="Home", last_published_at=timezone.now())
    Site.objects.create(hostname=settings.ALLOWED_HOSTS[0], port=443, root_page=home)
    Page.objects.bulk_create(
        Page(
            title=f"Story {n}",
            slug=f"story-{n}",
            path=f"{home.path}{n:04}",
            depth=home.depth + 1,
            url_path=f"{home.url_path}story-{n}/",
            locale_id=home.locale_id,
            content_type=ContentType.objects.get_for_model(StoryPage),
            last_published_at=timezone.now(),
        )
        for n in range(1, pages)
    )
    Page.objects.filter(pk=home.pk).update(numchild=pages - 1)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {StoryPage._meta.db_table} (page_ptr_id, body) "
            f"SELECT id, %s FROM {Page._meta.db_table} WHERE depth > %s",
            ["x" * 1024, home.depth],
        )
    return vacuum()
