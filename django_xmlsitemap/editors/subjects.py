"""What a project's rows are to the sitemap, pages or terms, and which entries are theirs."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, Model, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Replace

from django_xmlsitemap.catalog.rules import Target, target_for
from django_xmlsitemap.models import Entry, Rule, Section, State
from django_xmlsitemap.providers import keys, registry, relations
from django_xmlsitemap.providers.base import ModelProvider

# Integer keys from zero up to this are their own `Entry.source_number`.
_OWN_NUMBERS = 10**18


class Subjects:
    """The rows of one model.

    They are terms if a provider's `terms` lead to them, or if no `ModelProvider` lists them.
    A rule on a term covers its own page too, so it serves for a model that is both.
    """

    def __init__(self, model: type[Model]) -> None:
        self.model = keys.root_of(model)
        has_model = [p for p in registry.providers() if issubclass(p, ModelProvider)]
        self.providers = [p.name for p in has_model if keys.root_of(p.model) is self.model]
        self.are_terms = not self.providers or any(
            # Pages and terms may be two subclasses of one model.
            hop.far == path and issubclass(model, hop.field.related_model._meta.concrete_model)
            for provider in has_model
            for path in provider.terms
            for hop in relations.hops(provider.model, path)
        )

    def target(self, obj: Model) -> Target:
        """Return the target of a row's own rule."""
        return target_for(Rule.Kind.TERM if self.are_terms else Rule.Kind.PAGE, obj)

    def _entries(self) -> QuerySet[Entry]:
        sections = Section.objects.filter(provider__in=self.providers, active=True)
        return Entry.objects.filter(section__in=list(sections.values_list("pk", flat=True)))

    def entries(self, targets: Iterable[Target]) -> dict[Target, list[Entry]]:
        """Return the entries of those rows that have some, listed ones first."""
        by_key = {target.target: target for target in targets}
        entries = self._entries().filter(source_number__in=map(keys.to_number, by_key))
        found: dict[Target, list[Entry]] = {}
        for entry in sorted(entries, key=lambda e: (State.values.index(e.state), e.pk)):
            if entry.source_key in by_key:
                found.setdefault(by_key[entry.source_key], []).append(entry)
        return found

    def excluded_terms(self) -> list[str]:
        """Return the keys of the rows that a rule excludes as terms."""
        label = self.model._meta.label_lower
        rules = Rule.objects.filter(kind=Rule.Kind.TERM, scope=label, include=False)
        return list(rules.values_list("target", flat=True))

    def in_state(self, rows: QuerySet[Any], state: str) -> Q:
        """Return the condition that a row has an entry in this state."""
        entries = self._entries().filter(state=state)
        field: Any = self.model._meta.pk
        while field.is_relation:
            field = field.target_field
        kind = field.get_internal_type() if rows.db == entries.db else ""
        if kind.endswith(("AutoField", "IntegerField")):
            if not rows.filter(Q(pk__lt=0) | Q(pk__gte=_OWN_NUMBERS)).exists():
                return Q(Exists(entries.filter(source_number=OuterRef("pk"))))
        elif kind in ("CharField", "SlugField", "TextField"):
            return Q(Exists(entries.filter(source_key=OuterRef("pk"))))
        elif kind == "UUIDField":
            bare = entries.alias(bare=_without_hyphens("source_key"))
            return Q(Exists(bare.filter(bare=_without_hyphens(OuterRef("pk")))))
        # The database cannot compare these keys with their text, or the rows are in another.
        return Q(pk__in=keys.to_values(self.model, entries.values_list("source_key", flat=True)))


def _without_hyphens(column: Any) -> Replace:
    return Replace(Cast(column, TextField()), Value("-"), output_field=TextField())
