"""What all of the package's tables share."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models, router
from django.utils import timezone

M = TypeVar("M", bound=models.Model)


def now() -> datetime:
    """Return the time in UTC, whatever USE_TZ says."""
    return timezone.now() if settings.USE_TZ else datetime.now(UTC)


class PrimaryManager(models.Manager[M]):
    """Reads from the database that takes the writes: a lagging replica would break promises."""

    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().using(self._db or router.db_for_write(self.model))


if TYPE_CHECKING:
    InstantField = models.DateTimeField
else:

    class InstantField(models.DateTimeField):
        """A time that is aware in Python, even in a project with USE_TZ off."""

        def get_prep_value(self, value: Any) -> Any:
            if not settings.USE_TZ and isinstance(value, datetime) and timezone.is_aware(value):
                return timezone.make_naive(value, timezone.get_default_timezone())
            return super().get_prep_value(value)

        def get_db_converters(self, connection: Any) -> list[Any]:
            return [] if settings.USE_TZ else [_aware]

        def deconstruct(self) -> Any:
            """The column is an ordinary one, so migrations need not import this class."""
            name, _path, args, kwargs = super().deconstruct()
            return name, "django.db.models.DateTimeField", args, kwargs


def _aware(value: datetime | None, *args: Any) -> datetime | None:
    if value is None or timezone.is_aware(value):
        return value
    return timezone.make_aware(value, timezone.get_default_timezone()).astimezone(UTC)


class Table(models.Model):
    """The base of the package's models."""

    id = models.BigAutoField(primary_key=True)

    objects: ClassVar[PrimaryManager[Self]] = PrimaryManager()

    class Meta:
        abstract = True
        base_manager_name = "objects"
        default_permissions: ClassVar[tuple[str, ...]] = ()
