import threading
from contextlib import contextmanager

from django.conf import settings
from django.db import models
from django.utils.translation import get_language
from mptt.models import MPTTModel
from parler.models import TranslatableModel, TranslatedFields
from treebeard.al_tree import AL_Node
from treebeard.mp_tree import MP_Node
from treebeard.ns_tree import NS_Node


class Slugged(models.Model):
    slug = models.SlugField()

    class Meta:
        abstract = True

    def get_absolute_url(self):
        parent = self.above()
        return f"{parent.get_absolute_url() if parent else '/'}{self.slug}/"

    def above(self):
        return type(self).objects.get_parent(self)


class PathNode(MP_Node, Slugged):
    pass


class SetNode(NS_Node, Slugged):
    pass


class ListNode(AL_Node, Slugged):
    parent = models.ForeignKey("self", models.CASCADE, null=True)
    sib_order = models.PositiveIntegerField()


class MpttNode(MPTTModel, Slugged):
    up = models.ForeignKey("self", models.CASCADE, null=True)

    class MPTTMeta:
        parent_attr = "up"

    def above(self):
        return self.up


class Section(Slugged):
    parent = models.ForeignKey("self", models.CASCADE, null=True)

    def above(self):
        return self.parent


class Folder(Slugged):
    parent_folder = models.ForeignKey("self", models.SET_NULL, null=True)

    def above(self):
        return self.parent_folder


class Topic(TranslatableModel):
    parent = models.ForeignKey("self", models.CASCADE, null=True)
    translations = TranslatedFields(slug=models.SlugField())

    def get_absolute_url(self):
        above = self.parent.get_absolute_url() if self.parent else f"/{get_language()}/"
        return f"{above}{self.slug}/"


class Book(Slugged):
    """It is filed under a node of one of the trees."""

    pathnode = models.ForeignKey(PathNode, models.CASCADE, null=True)
    setnode = models.ForeignKey(SetNode, models.CASCADE, null=True)
    listnode = models.ForeignKey(ListNode, models.CASCADE, null=True)
    mpttnode = models.ForeignKey(MpttNode, models.CASCADE, null=True)
    section = models.ForeignKey(Section, models.CASCADE, null=True)
    topic = models.ForeignKey(Topic, models.CASCADE, null=True)
    shelves = models.ManyToManyField(PathNode, related_name="shelved")

    def above(self):
        nodes = [self.pathnode, self.setnode, self.listnode, self.mpttnode, self.section]
        return next(filter(None, [*nodes, self.topic]), None) or self.shelves.first()


class Article(TranslatableModel):
    translations = TranslatedFields(slug=models.SlugField(), title=models.TextField(default=""))

    def get_absolute_url(self):
        return f"/{get_language()}/{self.slug}/"


class Event(models.Model):
    slug = models.SlugField()

    def get_absolute_url(self):
        return f"/{get_language()}/{self.slug}/"


current_site = threading.local()


@contextmanager
def override_current_site_id(site_id):
    """As in Mezzanine, which cannot share this project. Like its own, it cannot be nested."""
    current_site.id = site_id
    try:
        yield
    finally:
        del current_site.id


class CurrentSiteManager(models.Manager):
    def get_queryset(self):
        return super().get_queryset().filter(site=getattr(current_site, "id", settings.SITE_ID))


class Displayable(models.Model):
    site = models.ForeignKey("sites.Site", models.CASCADE)
    slug = models.SlugField()

    objects = CurrentSiteManager()

    def get_absolute_url(self):
        return f"/{self.slug}/"
