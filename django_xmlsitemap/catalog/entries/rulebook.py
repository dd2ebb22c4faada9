"""Decides which rules apply to a page."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.apps import apps
from django.db import router
from django.db.models import Model, Q

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.readers.pages import Page, Row
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Rule
from django_xmlsitemap.models.rules import rule_identity
from django_xmlsitemap.protocol import limits, locations
from django_xmlsitemap.providers import keys

Kind = Rule.Kind
_any_rule = Prepared(Rule, lambda: Rule.objects.order_by().values_list("pk")[:1])
# Between equal rules, the one that sorts first wins.
_TIE_BREAKS: dict[str, Any] = {
    "include": bool,
    "changefreq": limits.CHANGEFREQS.index,
    "priority": lambda priority: -priority,
}


def matches(pattern: str, path: str) -> bool:
    """Say whether a path fits a pattern. `*` stands for any text, and `%2A` for a star."""
    path = path.replace("*", "%2A")
    if "*" not in pattern:
        return path == pattern
    first, *middle, last = pattern.split("*")
    if not path.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        if (position := path.find(piece, position)) < 0:
            return False
        position += len(piece)
    return path.endswith(last) and len(path) - len(last) >= position


@lru_cache(maxsize=4096)
def rule_decisions(applied_rules: str) -> dict[str, tuple[int, Any]]:
    """Return, from `Entry.ruling`, the rule's id and the value for each value that one decides."""
    return {name: tuple(pair) for name, pair in json.loads(applied_rules or "{}").items()}


def page_scope(context: SectionContext) -> str:
    """Return `Rule.scope` for rules on single pages of a provider."""
    if context.has_model:
        return keys.root_of(context.model_reader.model)._meta.label_lower
    return Rule.PROVIDER_SCOPE + context.section.provider


class Rulebook:
    """The rules that can bear on one batch of rows. Make it under the lock."""

    def __init__(self, context: SectionContext, rows: Sequence[Row]) -> None:
        self.rules: dict[tuple[str, str, str], list[Rule]] = {}
        self.patterns: list[Rule] = []
        self.terms: dict[str, list[tuple[str, str]]] = {}
        self.own_pages: dict[str, list[tuple[str, str]]] = {}
        self.subtypes: dict[str, list[str]] = {}
        self.provider_scope = Rule.PROVIDER_SCOPE + context.section.provider
        rows = [row for row in rows if row.pages or row.error]
        if not rows or not self.has_rules():
            return
        self.scope = page_scope(context)
        sites = ("", context.site.name)
        wanted = [rule_identity(Kind.PAGE, self.scope, r.key, s) for r in rows for s in sites]
        others = [kind for kind in Kind if kind != Kind.PAGE]
        for rule in Rule.objects.filter(Q(kind__in=others) | Q(identity__in=wanted)):
            if rule.site not in sites:
                continue
            if rule.kind == Kind.PATH and "*" in rule.target:
                self.patterns.append(rule)
            else:
                self.rules.setdefault((rule.kind, rule.scope, rule.target), []).append(rule)
        terms = [(scope, target) for kind, scope, target in self.rules if kind == Kind.TERM]
        if terms and context.has_model:
            labels = {label for label, _ in terms}
            for key, label, term in context.model_reader.terms_of(
                [row.key for row in rows], labels
            ):
                self.terms.setdefault(key, []).append((label, term))
        elif terms:
            self._find_own_pages(context, terms)
        if context.has_model:
            self._find_subtypes(context, [row.key for row in rows])

    @staticmethod
    def has_rules() -> bool:
        """Say whether any rule exists."""
        return bool(_any_rule.tuples())

    def _find_subtypes(self, context: SectionContext, wanted: list[str]) -> None:
        """A row is of a subclass's type even if the provider loads it as its parent."""
        listed: Any = context.model_reader.model._meta.concrete_model
        for label in {scope for kind, scope, _ in self.rules if kind == Kind.MODEL}:
            if model := subclasses(listed).get(label):
                for key in context.model_reader.also_in(model, wanted):
                    self.subtypes.setdefault(key, []).append(label)

    def _find_own_pages(self, context: SectionContext, terms: list[tuple[str, str]]) -> None:
        """A plain provider has no rows, so a term's own page is known by its address."""
        for label in {label for label, _ in terms}:
            for language in context.plain_reader.languages:
                # A term may have no page, and its model may be gone.
                with suppress(ProviderError), context.plain_reader.running(language):
                    model = apps.get_model(label)
                    values = keys.to_values(model, [key for at, key in terms if at == label])
                    found = model._base_manager.using(router.db_for_write(model))
                    for term in found.filter(pk__in=values):
                        with suppress(Exception):
                            url = locations.resolve(term.get_absolute_url(), context.site.url)
                            path = url.removeprefix(context.site.origin)
                            self.own_pages.setdefault(path, []).append(keys.identity(term))

    def applied_rules(self, row: Row, page: Page) -> str:
        """Return what the rules decide for a page, as `Entry.ruling` stores it."""
        if not self.rules and not self.patterns:
            return ""
        terms = [
            (self.scope, row.key),
            *self.terms.get(row.key, ()),
            *self.own_pages.get(page.path, ()),
            *page.terms,
        ]
        types = [*type_labels(row.model), *self.subtypes.get(row.key, ())]
        levels = (
            self._find(Kind.PAGE, [(self.scope, row.key)]),
            self._find(Kind.PATH, [("", page.path.replace("*", "%2A"))])
            + [rule for rule in self.patterns if matches(rule.target, page.path)],
            self._find(Kind.TERM, terms),
            self._find(Kind.MODEL, [(label, "") for label in types]),
            self._find(Kind.PROVIDER, [(self.provider_scope, "")]),
        )
        result: dict[str, tuple[int, Any]] = {}
        for rules in filter(None, levels):
            for name, order in _TIE_BREAKS.items():
                deciding = [
                    (order(value), rule.pk, value)
                    for rule in rules
                    if (value := getattr(rule, name)) is not None and value != ""
                ]
                if deciding and name not in result:
                    result[name] = min(deciding)[1:]
        return json.dumps(result, sort_keys=True) if result else ""

    def terms_behind(self, applied_rules: str) -> tuple[tuple[str, str], ...]:
        """Return the terms that an earlier ruling rested on, for a page that cannot be read."""
        ids = {pk for pk, _ in rule_decisions(applied_rules).values()}
        return tuple(
            (scope, target)
            for (kind, scope, target), rules in self.rules.items()
            if kind == Kind.TERM and any(rule.pk in ids for rule in rules)
        )

    def _find(self, kind: str, targets: Iterable[tuple[str, str]]) -> list[Rule]:
        return [rule for target in targets for rule in self.rules.get((kind, *target), ())]


def subclasses(parent: type[Model]) -> dict[str, type[Model]]:
    """Return, by label, the models with a table of their own whose rows are also `parent`'s."""
    return {
        model._meta.label_lower: model
        for model in apps.get_models()
        if issubclass(model, parent) and model is not parent and not model._meta.proxy
        if keys.root_of(model) is keys.root_of(parent)
    }


@lru_cache(maxsize=1024)
def type_labels(model: type[Model] | None) -> list[str]:
    """Return the labels of a model and of those that it inherits from."""
    bases = model.__mro__ if model else ()
    return [base._meta.label_lower for base in bases if hasattr(base, "_meta")]
