from django.core.paginator import InvalidPage
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from blog.models import Post
from taxonomy.listings import listing
from taxonomy.models import Category, Tag, Term


def index(request: HttpRequest) -> HttpResponse:
    posts = Post.objects.public()
    context = {
        name: model.objects.filter(posts__in=posts).annotate(size=Count("posts")).order_by("name")
        for name, model in [("categories", Category), ("tags", Tag)]
    }
    return render(request, "taxonomy/index.html", context)


def term_listing(
    request: HttpRequest, model: type[Term], slug: str, number: int = 1
) -> HttpResponse:
    term = get_object_or_404(model, slug=slug)
    try:
        page = listing(term).page(number)
    except InvalidPage as error:
        raise Http404(error) from error
    context = {
        "term": term,
        "kind": model._meta.verbose_name,
        "page_obj": page,
        "previous_url": page.has_previous() and term.listing_url(number - 1),
        "next_url": page.has_next() and term.listing_url(number + 1),
    }
    return render(request, "taxonomy/listing.html", context)
