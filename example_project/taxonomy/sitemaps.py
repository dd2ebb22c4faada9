from django.db.models import QuerySet
from django.db.models.functions import Greatest

from blog.models import Post
from django_xmlsitemap import register
from django_xmlsitemap.contrib.taxonomy import TermProvider
from taxonomy.listings import PAGE_SIZE
from taxonomy.models import Term


@register
class Tags(TermProvider):
    name = "tags"
    title_field = "name"
    item_model = Post
    term_field = "tags"
    item_related = ["category"]
    # A scheduled post is edited before it is out.
    item_lastmod = Greatest("publish_at", "updated_at")
    per_page = PAGE_SIZE

    def get_items(self) -> QuerySet[Post]:
        return Post.objects.public()

    def page_location(self, term: Term, number: int) -> str:
        return term.listing_url(number)


@register
class Categories(Tags):
    name = "categories"
    term_field = "category"
