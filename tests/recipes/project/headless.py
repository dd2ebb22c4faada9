from django_xmlsitemap import ModelProvider, register
from tests.testapp.models import Post

# settings.py
XMLSITEMAP = {
    "SITES": [{"URL": "https://www.garden.example", "SITEMAP_URL": "https://api.garden.example"}],
}


# blog/sitemaps.py
@register
class Articles(ModelProvider):
    name = "articles"
    model = Post
    location_pattern = "/articles/{slug}"

    def get_queryset(self):
        return Post.objects.filter(published=True)
