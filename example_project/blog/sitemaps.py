from django.db.models import QuerySet

from blog.models import Post
from django_xmlsitemap import ModelProvider, register


@register
class Posts(ModelProvider):
    name = "posts"
    model = Post
    lastmod_field = "updated_at"
    content_fields = ["title", "summary", "body"]
    related = ["category"]
    terms = ["category", "tags"]
    latest = 10

    def get_queryset(self) -> QuerySet[Post]:
        return Post.objects.public()
