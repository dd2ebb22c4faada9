"""One provider for each way in which projects write them."""

from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone, translation

from django_xmlsitemap import ModelProvider, Provider, Url
from tests.catalog.live.models import NamedStory, PairedStory, Shelf, Story, UuidStory


def current(rows):
    now = timezone.now()
    return rows.filter(
        Q(publish_at=None) | Q(publish_at__lte=now),
        Q(expires_at=None) | Q(expires_at__gt=now),
        published=True,
    )


class Quickstart(ModelProvider):
    name = "stories"
    model = Story
    lastmod_field = "updated_at"

    def get_queryset(self):
        return self.model.objects.filter(published=True)


class Scheduled(Quickstart):
    title_field = "title"

    def get_queryset(self):
        return current(self.model.objects)


class Patterned(Scheduled):
    location_pattern = "/stories/{shelf__slug}/{slug}/"


class UndeclaredKey(Scheduled):
    def location(self, obj):
        return reverse("story", args=[f"{obj.shelf.slug}/{obj.slug}"])


class DeclaredKey(UndeclaredKey):
    related = ("shelf",)
    content_fields = ("title", "body")

    def get_queryset(self):
        return super().get_queryset().filter(shelf__public=True)


class Joined(UndeclaredKey):
    def get_queryset(self):
        return super().get_queryset().filter(shelf__public=True).select_related("shelf")


class Prefetched(UndeclaredKey):
    def get_queryset(self):
        return super().get_queryset().prefetch_related("shelf")


class Annotated(Scheduled):
    def get_queryset(self):
        return super().get_queryset().annotate(shelf_slug=F("shelf__slug")).defer("body")

    def location(self, obj):
        return reverse("story", args=[f"{obj.shelf_slug}/{obj.slug}"])


class UuidKeys(Scheduled):
    model = UuidStory


class TextKeys(Scheduled):
    model = NamedStory


class CompositeKeys(Scheduled):
    model = PairedStory


class Translated(Scheduled):
    """Notes have no German page."""

    languages = ("en", "de")

    def get_queryset(self):
        rows = super().get_queryset()
        return rows.filter(is_note=False) if translation.get_language() == "de" else rows

    def location(self, obj):
        return reverse("translated", args=[obj.slug])


class RowForEachLanguage(Scheduled):
    def urls_for(self, obj):
        versions = self.model.objects.filter(group=obj.group).order_by("pk")
        alternates = {other.language: other.get_absolute_url() for other in versions}
        yield Url(obj.get_absolute_url(), alternates=alternates)


class Dropping(Scheduled):
    def prepare(self, objects):
        public = set(Shelf.objects.filter(public=True).values_list("pk", flat=True))
        return [obj for obj in objects if obj.shelf_id in public]


class DecidedInPython(Quickstart):
    """Its query knows nothing of the clock, and a row has none, one or two pages."""

    def urls_for(self, obj):
        now = timezone.now()
        if (obj.publish_at or now) <= now and not (obj.expires_at and obj.expires_at <= now):
            yield Url(obj.get_absolute_url())
            if obj.is_note:
                yield Url(f"{obj.get_absolute_url()}print/")


class Plain(Provider):
    name = "stories"

    def urls(self):
        for story in current(Story.objects).filter(shelf__public=True).order_by("pk"):
            yield Url(story.get_absolute_url(), title=story.title, lastmod=story.updated_at)
