import re
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models import Exists, F, OuterRef, Q, Value
from django.db.models.functions import Concat, Substr
from django.db.models.lookups import StartsWith
from django.urls import reverse

# First segments that other apps answer. Two letters are a language.
RESERVED = re.compile(
    r"accounts|admin|blog|categories|recipes|reference|static|tags|[a-z]{2}(_[A-Z]{2})?"
)


class PageQuerySet(models.QuerySet["Page"]):
    def published(self) -> Self:
        """Pages that a member may see: neither a draft nor below one."""
        return self._outside(Q(published=False))

    def public(self) -> Self:
        """Pages that anyone may see: published, and in no members-only branch."""
        return self._outside(Q(published=False) | Q(members_only=True))

    def _outside(self, branch_root: Q) -> Self:
        roots = Page.objects.filter(branch_root, StartsWith(OuterRef("path"), F("path")))
        return self.filter(~Exists(roots))


class Page(models.Model):
    parent = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="children"
    )
    title = models.CharField(max_length=200)
    slug = models.SlugField()
    path = models.CharField(max_length=255, unique=True, editable=False)
    summary = models.CharField(max_length=300, blank=True)
    body = models.TextField(blank=True)
    published = models.BooleanField(default=False, help_text="A draft hides the pages below it.")
    members_only = models.BooleanField(default=False, help_text="Covers the pages below it too.")
    updated_at = models.DateTimeField(auto_now=True)

    objects = PageQuerySet.as_manager()

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.title

    def save(self, **kwargs: Any) -> None:
        """Save the page, and move the pages below it if its path has changed."""
        old, self.path = self.path, self._build_path()
        with transaction.atomic():
            super().save(**kwargs)
            if old and old != self.path:
                Page.objects.filter(path__startswith=old).update(
                    path=Concat(Value(self.path), Substr("path", len(old) + 1))
                )

    def get_absolute_url(self) -> str:
        return reverse("pages:detail", args=[self.path])

    def clean(self) -> None:
        path = self._build_path()
        if self.parent is None and RESERVED.fullmatch(self.slug):
            raise ValidationError({"slug": f"/{path} belongs to another part of the site."})
        if self.parent and self.path and self.parent.path.startswith(self.path):
            raise ValidationError({"parent": "A page cannot be moved below itself."})
        if Page.objects.filter(path__iexact=path).exclude(pk=self.pk).exists():
            raise ValidationError({"slug": f"There is already a page at /{path}."})

    def ancestors(self) -> list["Page"]:
        return [*self.parent.ancestors(), self.parent] if self.parent else []

    def _build_path(self) -> str:
        return f"{self.parent.path if self.parent else ''}{self.slug}/"
