"""Follows a provider's relation paths through the models."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db.models import Manager, ManyToManyField, Model

from django_xmlsitemap.providers import keys
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.providers.patterns import Pattern


class Hop(NamedTuple):
    """One step of a path. `near` leads to the model that it leaves, `far` to the one it reaches."""

    field: Any
    near: str
    far: str
    near_model: type[Model]

    @property
    def is_forward_key(self) -> bool:
        """Whether the near model holds the link in a column of its own."""
        return bool(self.field.concrete and not self.field.many_to_many)

    @property
    def accessor(self) -> str:
        """The attribute that reads this relation on an instance."""
        named = getattr(self.field, "get_accessor_name", None)
        return str(named() if named else self.field.name)

    @property
    def manager(self) -> Manager[Any] | None:
        """The manager whose rows the accessor gives, unless the relation takes no queryset."""
        model: type[Model] = self.field.related_model
        if not (self.field.many_to_many or self.field.one_to_many):
            return model._base_manager
        # Tagging libraries have fields of their own, which load their rows themselves.
        foreign = self.field.many_to_many and not isinstance(
            getattr(self.field, "field", self.field), ManyToManyField
        )
        return None if foreign else model._default_manager


def hops(model: type[Model], path: str) -> Iterator[Hop]:
    """Yield the relations at the start of a lookup path, until something else follows."""
    near = ""
    for name in path.split("__"):
        try:
            field: Any = model._meta.get_field(name)
        except FieldDoesNotExist:
            return
        if not isinstance(field.related_model, type):
            return
        far = f"{near}__{name}" if near else name
        yield Hop(field, near, far, model)
        model, near = field.related_model, far


def content_paths(provider: type[ModelProvider]) -> list[str]:
    """Return the paths whose values the change test, the date and a pattern are read from."""
    pattern = Pattern(provider.location_pattern or "")
    return [*provider.content_fields, *filter(None, [provider.lastmod_field]), *pattern.columns]


def watched(provider: type[ModelProvider]) -> list[Hop]:
    """Return every relation through which a change can reach a provider's pages."""
    found = {}
    for path in [*provider.related, *provider.terms]:
        found.update({hop.far: hop for hop in hops(provider.model, path)})
    for path in content_paths(provider):
        for hop in hops(provider.model, path):
            if hop.far != path or not hop.is_forward_key:
                found[hop.far] = hop
    return list(found.values())


def prefetched(provider: type[ModelProvider]) -> dict[str, Manager[Any] | None]:
    """Return the relations to load with each batch of rows, nearest first."""
    found: dict[str, Manager[Any] | None] = {}
    content = content_paths(provider)
    for path in [*provider.related, *content]:
        steps = []
        for hop in hops(provider.model, path):
            if path not in content and not hop.is_forward_key:
                break
            if path not in provider.related and hop.far == path and hop.is_forward_key:
                break
            steps.append(hop.accessor)
            found["__".join(steps)] = hop.manager
    return found


def subclasses(parent: type[Model]) -> dict[str, type[Model]]:
    """Return, by label, the models with a table of their own whose rows are also `parent`'s."""
    return {
        model._meta.label_lower: model
        for model in apps.get_models()
        if issubclass(model, parent) and model is not parent and not model._meta.proxy
        if keys.root_of(model) is keys.root_of(parent)
    }
