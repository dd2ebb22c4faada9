from django.db import models
from taggit.managers import TaggableManager
from taggit.models import ItemBase, TagBase


class Label(TagBase):
    pass


class Labelled(ItemBase):
    tag = models.ForeignKey(Label, models.CASCADE, related_name="links")
    content_object = models.ForeignKey("Product", models.CASCADE)


class Brand(models.Model):
    public = models.BooleanField(default=True)


class Product(models.Model):
    published = models.BooleanField(default=True)
    brand = models.ForeignKey(Brand, models.SET_NULL, null=True)
    updated_at = models.DateTimeField(null=True)
    tags = TaggableManager()
    labels = TaggableManager(through=Labelled)


class Note(models.Model):
    """Shares taggit's tags and its table of links, and has the same keys as products."""

    tags = TaggableManager()
