from typing import Self

from django.db import models
from django.templatetags.static import static
from django.urls import reverse
from django.utils.translation import get_language


class RecipeQuerySet(models.QuerySet["Recipe"]):
    def public(self) -> Self:
        """Published recipes that exist in the active language."""
        return self.filter(published=True).exclude(**{f"title_{get_language()}": ""})


class Recipe(models.Model):
    """A page with a column for each language."""

    class Picture(models.TextChoices):
        SOUP = "soup"
        TART = "tart"
        JAM = "jam"

    title_en = models.CharField("English title", max_length=200)
    method_en = models.TextField("English method")
    title_de = models.CharField(
        "German title", max_length=200, blank=True, help_text="Without it there is no German page."
    )
    method_de = models.TextField("German method", blank=True)
    slug = models.SlugField(unique=True)
    picture = models.CharField(max_length=20, choices=Picture)
    published = models.BooleanField(default=False)
    updated_at = models.DateTimeField(auto_now=True)

    objects = RecipeQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.title_en

    def get_absolute_url(self) -> str:
        return reverse("recipes:detail", args=[self.slug])

    @property
    def title(self) -> str:
        return getattr(self, f"title_{get_language()}")

    @property
    def method(self) -> str:
        return getattr(self, f"method_{get_language()}")

    @property
    def picture_url(self) -> str:
        return static(f"recipes/{self.picture}.svg")
