"""Providers for tests to register; nothing here is discovered."""

from django.db.models import Q
from django.utils import timezone

from django_xmlsitemap import ModelProvider, Provider, Url
from tests.testapp.models import Post


class Posts(ModelProvider):
    """Published posts within their dates, outside private categories."""

    name = "posts"
    model = Post
    lastmod_field = "updated_at"
    content_fields = ("title", "body")
    related = ("category",)

    def get_queryset(self):
        now = timezone.now()
        return self.model.objects.filter(
            Q(category=None) | Q(category__public=True),
            Q(publish_at=None) | Q(publish_at__lte=now),
            Q(expires_at=None) | Q(expires_at__gt=now),
            published=True,
        )


class Pages(Provider):
    """Whatever the test puts in `pages`: locations or `Url` objects."""

    name = "pages"
    pages = ()

    def urls(self):
        for page in self.pages:
            yield page if isinstance(page, Url) else Url(page)
