"""The things that a rule can be about, for an editor to choose from."""

from contextlib import suppress
from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.auth import get_permission_codename
from django.db.models import CharField, Model, Q, QuerySet
from django.http import HttpRequest
from django.utils.encoding import iri_to_uri
from django.utils.text import capfirst

from django_xmlsitemap.editors.rule_names import model_named, nameable, provider_name, row_name
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.providers import keys, registry, relations
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.providers.relations import subclasses
from django_xmlsitemap.sites import get_sites

PER_PAGE = 20


def providers() -> list[tuple[str, str]]:
    """Return the providers' names and labels."""
    return [(provider.name, provider_name(provider.name)) for provider in registry.providers()]


def _page_models() -> set[type[Model]]:
    listing = [p for p in registry.providers() if p.name != registry.BUILT_IN]
    return {provider.model for provider in listing if issubclass(provider, ModelProvider)}


def page_types() -> list[tuple[str, str]]:
    """Return the labels and names of the models whose rows are pages, with their subclasses."""
    models = _page_models()
    models |= {child for model in models for child in subclasses(model).values()}
    names = {
        meta.label_lower: f"{capfirst(meta.verbose_name_plural)} ({meta.app_config.verbose_name})"
        for meta in (model._meta for model in models)
    }
    return sorted(names.items(), key=lambda pair: pair[1])


def term_models(request: HttpRequest) -> dict[str, type[Model]]:
    """Return, by label, the models whose rows the user may choose as terms."""
    found: set[type[Model]] = set()
    for provider in registry.providers():
        if issubclass(provider, ModelProvider):
            for path in provider.terms:
                last = list(relations.hops(provider.model, path))[-1:]
                found.update(hop.field.related_model for hop in last)
            continue
        # A plain provider declares no terms, but it watches their models among others.
        for watched in provider.watch:
            model = model_named(watched) if isinstance(watched, str) else watched
            if model and model not in _page_models() and _may_view(request, model):
                found.add(model)
    roots = {keys.root_of(model) for model in found}
    return dict(sorted((model._meta.label_lower, model) for model in roots))


def _may_view(request: HttpRequest, model: type[Model]) -> bool:
    names = (get_permission_codename(action, model._meta) for action in ("view", "change"))
    return any(request.user.has_perm(f"{model._meta.app_label}.{name}") for name in names)


def term(request: HttpRequest, value: str) -> Model | None:
    """Return the term that one of `terms()`'s ids stands for."""
    label, _colon, key = value.partition(":")
    if "\0" not in key and (model := term_models(request).get(label)):
        with suppress(OverflowError):
            return model._default_manager.filter(pk__in=keys.to_values(model, [key])).first()
    return None


def terms(site: AdminSite, request: HttpRequest, text: str, page: int) -> dict[str, Any]:
    """Return a page of each model's matching terms, in the form that Select2 reads."""
    results, more = [], False
    for model in term_models(request).values():
        rows = _matching(site, request, model, text).order_by(*model._meta.ordering or (), "pk")
        found = list(nameable(rows)[(page - 1) * PER_PAGE : page * PER_PAGE + 1])
        more = more or len(found) > PER_PAGE
        results += [
            {"id": ":".join(keys.identity(row)), "text": row_name(row)} for row in found[:PER_PAGE]
        ]
    return {"results": results, "pagination": {"more": more}}


def _matching(
    site: AdminSite, request: HttpRequest, model: type[Model], text: str
) -> QuerySet[Any]:
    rows = model._default_manager.all()
    if site.is_registered(model) and site.get_model_admin(model).get_search_fields(request):
        rows, repeats = site.get_model_admin(model).get_search_results(request, rows, text)
        return rows.distinct() if repeats else rows
    names = [f.name for f in model._meta.fields if isinstance(f, CharField)]
    for word in text.split():
        lookups = [(f"{name}__icontains", word) for name in names if name != "password"]
        rows = rows.filter(Q(*lookups, _connector=Q.OR))
    return rows


def pages(text: str) -> dict[str, Any]:
    """Return some known URLs whose paths contain the text."""
    sites = get_sites()
    entries = Entry.objects.filter(
        state__in=[State.LISTED, State.EXCLUDED, State.HELD],
        section__active=True,
        path__icontains=iri_to_uri(text),
    )
    found = entries.values_list("section__site__name", "path")[:PER_PAGE]
    return {"results": [site.origin + path for name, path in found if (site := sites.get(name))]}
