"""Which of a project's rows a user may see or change, as the project's own admin decides it."""

from collections.abc import Collection
from typing import Any

from django.apps import apps
from django.contrib.admin import AdminSite, ModelAdmin
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.editors.rule_changes import may_change_any_rule, may_change_rules
from django_xmlsitemap.models import Rule
from django_xmlsitemap.providers import keys


def model_named(label: str) -> type[Model] | None:
    """Return the model of this label, unless it is gone."""
    try:
        return apps.get_model(label)
    except (LookupError, ValueError):
        return None


def admin_of(site: AdminSite, model: type[Model]) -> "ModelAdmin[Any]":
    """Return a model's admin. One that has none gets a plain one, which asks for permissions."""
    return site.get_model_admin(model) if site.is_registered(model) else ModelAdmin(model, site)


def viewable(site: AdminSite, request: HttpRequest, model: type[Model]) -> QuerySet[Any]:
    """Return the rows that the model's list in the admin would show to the user."""
    owner = admin_of(site, model)
    allowed = owner.has_view_or_change_permission(request)
    return owner.get_queryset(request) if allowed else model._default_manager.none()


def permitted(
    site: AdminSite, request: HttpRequest, scope: str, wanted: Collection[str], *, change: bool
) -> dict[str, Model]:
    """Return, by key, those of some rows that the user may view, or may change.

    `scope` labels the topmost model, but the admin that shows a row may be a subclass's or a
    proxy's. Any one of them is enough.
    """
    found: dict[str, Model] = {}
    for model in _administered(site, scope):
        owner = admin_of(site, model)
        allows = owner.has_change_permission if change else owner.has_view_or_change_permission
        if left := keys.to_values(model, [key for key in wanted if key not in found]):
            rows = _nameable(viewable(site, request, model).filter(pk__in=left))
            found.update((keys.to_text(row.pk), row) for row in rows if allows(request, row))
    return found


def _administered(site: AdminSite, scope: str) -> list[type[Model]]:
    root = model_named(scope)
    family = [model for model in apps.get_models() if keys.root_of(model) is root]
    registered = tuple(model for model in family if site.is_registered(model))
    # A plain admin must not show what the real one of a parent hides.
    plain = [model for model in family if not issubclass(model, registered)]
    return sorted([*registered, *plain], key=lambda model: model is not root)


def _nameable(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Join the rows that `__str__` is likely to read, unless an admin has chosen what to load."""
    parents = [field.name for field in rows.model._meta.concrete_fields if field.is_relation]
    return rows.select_related(*parents) if parents and not rows.query.deferred_loading[0] else rows


def changeable(site: AdminSite, request: HttpRequest, targets: Collection[Target]) -> set[Target]:
    """Return the targets whose rules the user may change."""
    if may_change_any_rule(request):
        return set(targets)
    scopes: dict[str, list[Target]] = {}
    for target in targets if may_change_rules(request) else ():
        if target.kind in (Rule.Kind.PAGE, Rule.Kind.TERM):
            scopes.setdefault(target.scope, []).append(target)
    allowed: set[Target] = set()
    for scope, group in scopes.items():
        rows = permitted(site, request, scope, [target.target for target in group], change=True)
        allowed.update(target for target in group if target.target in rows)
    return allowed
