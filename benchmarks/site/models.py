from django.conf import settings
from django.db import models
from django.urls import reverse

bases = ()
if settings.TOOL == "icv":
    from icv_sitemaps.mixins import SitemapMixin

    bases = (SitemapMixin,)


class Text(models.Model):
    slug = models.CharField(max_length=200)
    title = models.CharField(max_length=200)
    body = models.TextField()
    published = models.BooleanField(default=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True

    def get_absolute_url(self):
        return reverse("article", kwargs={"slug": self.slug})


class Article(*bases, Text):
    sitemap_section_name = "articles"

    def __str__(self):
        return self.title

    @classmethod
    def get_sitemap_queryset(cls):
        return cls.objects.filter(published=True)


class Untracked(Text):
    """The same columns with no sitemap, for the cost of a plain save."""

    def __str__(self):
        return self.title


class Category(models.Model):
    slug = models.CharField(max_length=200)

    def __str__(self):
        return self.slug


class Product(Text):
    category = models.ForeignKey(Category, models.CASCADE)

    def __str__(self):
        return self.title

    def get_absolute_url(self):
        return f"/shop/{self.category.slug}/{self.slug}/"


if "wagtail" in settings.INSTALLED_APPS:
    from wagtail.models import Page

    class StoryPage(Page):
        body = models.TextField()
