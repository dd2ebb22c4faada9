from collections.abc import Iterator
from datetime import timedelta

from blog.models import Post
from django_xmlsitemap import Provider, Url, register
from taxonomy.listings import listing
from taxonomy.models import Category, Tag


@register
class Listings(Provider):
    """Each page of each term's listing. These pages are no model's rows."""

    name = "listings"
    watch = [Category, Post, Tag]
    # A scheduled post comes out without a signal, and may add a page to a listing.
    sync_every = timedelta(minutes=10)

    def urls(self) -> Iterator[Url]:
        for term in [*Category.objects.all(), *Tag.objects.all()]:
            for page in listing(term):
                yield Url(
                    term.listing_url(page.number),
                    key=f"{term._meta.model_name}:{term.pk}:{page.number}",
                    lastmod=max(post.changed_at for post in page),
                    terms=[term],
                )
