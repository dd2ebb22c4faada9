from django.core.paginator import Paginator

from taxonomy.models import Term

PAGE_SIZE = 12


def listing(term: Term) -> Paginator:
    """Page a term's public posts. The view and the sitemap share this, so they agree."""
    posts = term.posts.public().select_related("category")
    return Paginator(posts, PAGE_SIZE, allow_empty_first_page=False)
