"""Notices two sites that list the same row, though its model belongs to one site.

That is what a manager which filters by the current tenant gives, if no `site_context()` chooses
one: every site gets the default tenant's rows, and most of their URLs answer 404.
"""

from contextlib import suppress
from typing import Any

from django.apps import apps

from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.providers import registry

_SAMPLE = 20
_OWNERS = {"site", "tenant"}


def warnings(section: Section) -> dict[str, str]:
    """Return a sentence under its code, if an earlier site lists one of this section's rows."""
    provider = registry.get(section.provider)
    if not (section.pk and provider and provider.sites):
        return {}
    earlier = Section.objects.filter(provider=section.provider, active=True, pk__lt=section.pk)
    if not earlier.exists():
        return {}
    listed = Entry.objects.filter(state=State.LISTED).order_by("source_number")
    sample = listed.filter(section=section).values_list("source_key", "source_number", "path")
    model = getattr(provider, "model", None)
    owned = {(key, path): n for key, n, path in sample[:_SAMPLE] if _owner(model or _named(key))}
    same = listed.filter(section__in=earlier, source_number__in=owned.values())
    for key, path, site in same.values_list("source_key", "path", "section__site__name"):
        if (key, path) in owned:
            model = model or _named(key)
            return {
                "same-rows": f"It lists {path:.200} here and on the site {site!r}, from the same "
                f"{model._meta.label}, which has only one {_owner(model)}. Filter its rows by "
                "self.site, or choose the tenant in site_context()."
            }
    return {}


def _named(key: str) -> Any:
    """Return the model of a plain provider's URL, if its key was made from an instance."""
    with suppress(LookupError, ValueError):
        return apps.get_model(key.partition(" ")[0])
    return None


def _owner(model: Any) -> str:
    """Return the name of the foreign key that gives each of a model's rows to one site."""
    for field in model._meta.concrete_fields if model else ():
        is_required_key = field.is_relation and not field.null
        if is_required_key and _OWNERS & {field.name, field.related_model._meta.model_name}:
            return str(field.name)
    return ""
