from django.db import models
from django.urls import reverse


class Term(models.Model):
    """A subject with a paged listing of its public posts."""

    name = models.CharField(max_length=100)
    slug = models.SlugField(unique=True)

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.listing_url(1)

    def listing_url(self, number: int) -> str:
        args = [self.slug, number] if number > 1 else [self.slug]
        return reverse(f"taxonomy:{self._meta.model_name}", args=args)


class Category(Term):
    public = models.BooleanField(default=True, help_text="Clear this to hide all of its posts.")

    class Meta(Term.Meta):
        verbose_name_plural = "categories"


class Tag(Term):
    pass
