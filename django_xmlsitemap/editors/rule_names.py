"""What rules' targets are called."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.contrib.admin import AdminSite
from django.contrib.admin.utils import quote
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse
from django.utils.encoding import uri_to_iri
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from django_xmlsitemap.editors.permissions import model_named, permitted
from django_xmlsitemap.models import Entry, Rule
from django_xmlsitemap.providers import keys, registry
from django_xmlsitemap.providers.labels import provider_name

Kind = Rule.Kind


def row_name(row: Model) -> str:
    """Name a row with its type."""
    return _("%(type)s: %(name)s") % {"type": capfirst(row._meta.verbose_name), "name": row}


def row_link(site: AdminSite, request: HttpRequest, model: type[Model], key: str) -> str:
    """Return the address of a row's admin page, if it has one that the user may open."""
    if not site.is_registered(model):
        return ""
    owner = site.get_model_admin(model)
    row = owner.get_object(request, key)
    if row is None or not owner.has_view_or_change_permission(request, row):
        return ""
    name = f"admin:{model._meta.app_label}_{model._meta.model_name}_change"
    return reverse(name, args=[quote(key)], current_app=site.name)


def name_rules(site: AdminSite, request: HttpRequest, rules: Iterable[Rule]) -> None:
    """Give each rule its `title`, with a few queries for each model or provider among them."""
    groups: dict[tuple[str, str], list[Rule]] = defaultdict(list)
    for rule in rules:
        groups[rule.kind, rule.scope].append(rule)
    for (kind, scope), group in groups.items():
        names = _names(site, request, kind, scope, [rule.target for rule in group])
        for rule in group:
            rule.title = names.get(rule.target) or _("%(name)s (no longer exists)") % {
                "name": rule.plain_title()
            }


def _names(
    site: AdminSite, request: HttpRequest, kind: str, scope: str, targets: Sequence[str]
) -> dict[str, str]:
    if kind == Kind.PATH:
        return {target: uri_to_iri(target) for target in targets}
    if scope.startswith(Rule.PROVIDER_SCOPE):
        provider = scope.removeprefix(Rule.PROVIDER_SCOPE)
        if not registry.get(provider):
            return {}
        if kind == Kind.PROVIDER:
            return {"": str(provider_name(provider))}
        numbers = [keys.to_number(target) for target in targets]
        entries = Entry.objects.filter(section__provider=provider, source_number__in=numbers)
        return {key: uri_to_iri(path) for key, path in entries.values_list("source_key", "path")}
    if (model := model_named(scope)) is None:
        return {}
    if kind == Kind.MODEL:
        return {"": str(capfirst(model._meta.verbose_name_plural))}
    rows = permitted(site, request, scope, targets, change=False)
    names = {key: row_name(row) for key, row in rows.items()}
    hidden = keys.to_values(model, [target for target in targets if target not in names])
    # A row that the user may not view goes by its key.
    for pk in model._base_manager.filter(pk__in=hidden).values_list("pk", flat=True):
        key = keys.to_text(pk)
        names[key] = f"{capfirst(model._meta.verbose_name)} {key}"
    return names
