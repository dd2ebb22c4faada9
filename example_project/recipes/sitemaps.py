from collections.abc import Iterator

from django.db.models import QuerySet

from django_xmlsitemap import Image, ModelProvider, Url, register
from recipes.models import Recipe


@register
class Recipes(ModelProvider):
    name = "recipes"
    model = Recipe
    title_field = "title"
    lastmod_field = "updated_at"
    # Each method below runs once under each language.
    languages = ["en", "de"]

    def get_queryset(self) -> QuerySet[Recipe]:
        return Recipe.objects.public()

    def urls_for(self, obj: Recipe) -> Iterator[Url]:
        yield Url(obj.get_absolute_url(), images=[Image(obj.picture_url)])

    def fingerprint(self, obj: Recipe) -> list[str]:
        return [obj.title, obj.method, obj.picture]
