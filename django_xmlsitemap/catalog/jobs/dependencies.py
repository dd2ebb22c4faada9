"""Compares the tables that a provider queries with those whose changes reach it."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from django.apps import apps
from django.db.models import Model

from django_xmlsitemap.catalog.jobs import turns
from django_xmlsitemap.catalog.readers.base import Reader
from django_xmlsitemap.catalog.readers.queries import plain_name
from django_xmlsitemap.changes import tracking
from django_xmlsitemap.changes.signal_handlers import heard_by
from django_xmlsitemap.providers.base import ModelProvider, Provider

# Look-ups in these say nothing about which pages there are.
_IGNORED_APPS = frozenset({"contenttypes", "sites", "xmlsitemap"})
_LONGEST_PATH = 4


def models_in(tables: Collection[str]) -> set[type[Model]]:
    """Return the project's models that have these tables. One that a cache uses has none."""
    return {
        model
        for model in apps.get_models(include_auto_created=True)
        if not model._meta.proxy and model._meta.app_label not in _IGNORED_APPS
        if _table(model) in tables
    }


def findings(reader: Reader) -> dict[str, str]:
    """Return a reader's own warnings, and those that its provider's queries so far call for."""
    provider, log, found = type(reader.provider), reader.queries, dict(reader.warnings)
    watched = {_table(m) for model in heard_by(provider.name) for m in _with_parents(model)}
    unwatched = [
        model
        for model in models_in(log.tables - watched)
        if tracking.is_on() and not provider._reports(model)
    ]
    # One line mends them all, so that following one warning does not undo another.
    paths = {model: _paths_to(model, provider, log.tables | watched) for model in unwatched}
    related = sorted({path for model in unwatched for path in paths[model]})
    watch = sorted({_owner(model)._meta.label for model in unwatched if not paths[model]})
    cost = (
        "Its files are checked all the same, but the index and search engines may learn of a "
        "change there late."
        if issubclass(provider, ModelProvider) or reader.seconds <= turns.quick_seconds()
        else "It is too slow to read for each request, so a change there waits for the next sync."
    )
    for model in unwatched:
        line = (
            _line(provider, "related", related) if paths[model] else _line(provider, "watch", watch)
        )
        found[f"unwatched:{model._meta.label}"] = (
            f"It reads {model._meta.label}, which it does not watch. {cost} {line}"
        )
    if repeated := sorted(model._meta.label for model in models_in(log.tables_by_row)):
        remedy = "with select_related() or prefetch_related()"
        if issubclass(provider, ModelProvider):
            remedy = f"in prepare(), or {remedy}"
        found["query-per-row"] = (
            f"It makes a query for each row, to {', '.join(repeated)}. "
            f"Load that for many rows at once, {remedy}."
        )
    return found


def _line(provider: type[Provider], option: str, wanted: Iterable[str]) -> str:
    have = [v if isinstance(v, str) else v._meta.label for v in getattr(provider, option)]
    values = json.dumps([*dict.fromkeys([*have, *wanted])], ensure_ascii=False)
    return provider._option_advice.format(option=option, values=values)


def _table(model: type[Model]) -> str:
    return plain_name(model._meta.db_table)


def _with_parents(model: type[Model]) -> list[type[Model]]:
    concrete = model._meta.concrete_model or model
    return [concrete, *concrete._meta.all_parents]


def _owner(model: Any) -> type[Model]:
    """The table of a many-to-many field is watched with the model that has the field."""
    owner: type[Model] = model._meta.auto_created or model
    return owner


def _paths_to(target: type[Model], provider: type[Provider], known: set[str]) -> list[str]:
    """Return the shortest relation paths to a model that pass only through `known` tables."""
    if not issubclass(provider, ModelProvider):
        return []
    level: list[tuple[str, type[Model]]] = [("", provider.model)]
    passed = {_table(provider.model)}
    for _ in range(_LONGEST_PATH):
        found, further = [], []
        for prefix, model in level:
            field: Any
            for field in model._meta.get_fields():
                if not isinstance(far := field.related_model, type):
                    continue
                through = None
                if field.many_to_many:
                    through = getattr(field, "through", None) or field.remote_field.through
                    if _table(through) not in known:
                        continue
                if target is through or (_table(far) in known and target in _with_parents(far)):
                    found.append(prefix + field.name)
                elif _table(far) in known - passed:
                    further.append((f"{prefix}{field.name}__", far))
        if found:
            return found
        level = further
        passed.update(_table(model) for _, model in further)
    return []
