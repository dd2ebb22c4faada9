"""A project that a test can fill with stories, and deploy."""

from datetime import timedelta

from django.db import connection
from django.utils import timezone

from tests.catalog.live import urls
from tests.catalog.live.models import Story


class Project:
    def __init__(self, provide, clock):
        self.provide, self.clock, self.provider = provide, clock, None

    def deploy(self, provider=None, routes=None, **options):
        """Start other code: a provider with these options, and `urls.route(**routes)`."""
        if self.provider:
            self.provide.remove(self.provider)
        if routes is not None:
            urls.route(**routes)
        self.provider = self.provide(provider or self.provider.__base__, **options)


def stories(count, start=0, **fields):
    """Create the stories s0, s1 and so on without a signal, last edited a day ago."""
    fields = {"updated_at": timezone.now() - timedelta(days=1), **fields}
    Story.objects.bulk_create(
        Story(number=n, slug=f"s{n}", title=f"Title {n}", **fields)
        for n in range(start, start + count)
    )
    return list(Story.objects.order_by("number"))


def story(number):
    """A queryset of one story, for `update()`."""
    return Story.objects.filter(number=number)


def at(*slugs, under="stories"):
    return {f"/{under}/{slug}/" for slug in slugs}


def sql(statement, model, *params):
    """Run raw SQL, in which `{}` stands for the model's table."""
    with connection.cursor() as cursor:
        cursor.execute(statement.format(model._meta.db_table), params)
