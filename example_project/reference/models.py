from typing import Any, Self

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

LANGUAGE_PATTERN = "[a-z]{2}(?:_[A-Z]{2})?"

# Clients collapse these path segments, even when encoded, so such pages need another.
DOT_SEGMENTS = {".": "(dot)", "..": "(dot-dot)"}


class Platform(models.Model):
    name = models.SlugField(unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Joined(models.Func):
    """A column's values in all rows, separated by commas."""

    function = "GROUP_CONCAT"
    output_field = models.TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s, ',')")


class CommandQuerySet(models.QuerySet["Command"]):
    def with_languages(self) -> Self:
        """Add the `languages` that each command has a page in, without a query for each row."""
        versions = Command.objects.filter(
            name=models.OuterRef("name"), platform=models.OuterRef("platform")
        )
        return self.annotate(languages=versions.order_by().values(codes=Joined("language")))


class Command(models.Model):
    """One command's page, in one language."""

    source_id = models.PositiveIntegerField(
        unique=True, null=True, blank=True, help_text="The row's id in the CSV file, if any."
    )
    language = models.CharField(
        max_length=5,
        validators=[RegexValidator(rf"\A{LANGUAGE_PATTERN}\Z", "Use a code like en or pt_BR.")],
    )
    platform = models.ForeignKey(Platform, models.PROTECT, related_name="commands")
    name = models.CharField(
        max_length=100,
        validators=[
            RegexValidator(r"\A[^/\x00-\x1f]+\Z", "Use no slash and no control character."),
            RegexValidator(r"\A\(dot(-dot)?\)\Z", "This name is reserved.", inverse_match=True),
        ],
    )
    revision = models.CharField(max_length=64, help_text="A hash of the page's text.")
    created = models.DateTimeField(default=timezone.now)
    updated = models.DateTimeField(default=timezone.now)

    objects = CommandQuerySet.as_manager()

    class Meta:
        ordering = ["name", "platform_id", "language"]
        constraints = [
            models.UniqueConstraint(fields=["name", "platform", "language"], name="one_command")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        segment = DOT_SEGMENTS.get(self.name, self.name)
        return reverse("reference:detail", args=[self.language, self.platform.name, segment])
