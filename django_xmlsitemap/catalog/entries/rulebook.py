"""Decides which rules apply to a page.

Each of `include`, `changefreq` and `priority` is decided apart, by the narrowest kind of rule that
sets it. The result is stored in `Entry.applied_rules` as JSON, with the id of the deciding rule:
`{"include": [12, false]}` says that rule 12 excludes the page, and no rule gives it a hint.
"""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from django.db.models import Model, Q

from django_xmlsitemap.catalog.readers.pages import Page, Row
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.models import Rule, State
from django_xmlsitemap.models.rules import rule_identity
from django_xmlsitemap.protocol import limits
from django_xmlsitemap.providers import keys, registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import Site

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
    """Parse `Entry.applied_rules`: the rule's id and the value, for each value that one decides."""
    return {name: tuple(pair) for name, pair in json.loads(applied_rules or "{}").items()}


@lru_cache(maxsize=4096)
def state_from_rules(applied_rules: str) -> str:
    """Return the state that the rules give a valid URL."""
    included = rule_decisions(applied_rules).get("include", (0, True))[1]
    return (State.LISTED if included else State.EXCLUDED).value


def page_scope(provider_name: str) -> str:
    """Return `Rule.scope` for rules on single pages of a provider."""
    provider = registry.require(provider_name)
    if issubclass(provider, ModelProvider):
        return keys.root_of(provider.model)._meta.label_lower
    return Rule.PROVIDER_SCOPE + provider.name


def has_rules() -> bool:
    """Say whether any rule exists."""
    return bool(_any_rule.tuples())


class Rulebook:
    """The rules that can bear on one batch of rows. To write entries, make it under the lock."""

    def __init__(self, provider_name: str, site: Site, rows: Sequence[Row]) -> None:
        self.rules: dict[tuple[str, str, str], list[Rule]] = {}
        self.patterns: list[Rule] = []
        self.provider_scope = Rule.PROVIDER_SCOPE + provider_name
        rows = [row for row in rows if row.pages or row.error]
        if not rows or not has_rules():
            return
        self.scope = page_scope(provider_name)
        sites = ("", site.name)
        wanted = [rule_identity(Kind.PAGE, self.scope, r.key, s) for r in rows for s in sites]
        others = [kind for kind in Kind if kind != Kind.PAGE]
        for rule in Rule.objects.filter(Q(kind__in=others) | Q(identity__in=wanted)):
            if rule.site not in sites:
                continue
            if rule.kind == Kind.PATH and "*" in rule.target:
                self.patterns.append(rule)
            else:
                self.rules.setdefault((rule.kind, rule.scope, rule.target), []).append(rule)

    def applied_rules(self, row: Row, page: Page) -> str:
        """Return what the rules decide for a page, as `Entry.applied_rules` stores it."""
        if not self.rules and not self.patterns:
            return ""
        # In order of precedence. A rule on a term covers the term's own page too.
        levels = (
            self._find(Kind.PAGE, [(self.scope, row.key)]),
            self._find(Kind.PATH, [("", page.path.replace("*", "%2A"))])
            + [rule for rule in self.patterns if matches(rule.target, page.path)],
            self._find(Kind.TERM, [(self.scope, row.key), *row.terms, *page.terms]),
            self._find(Kind.MODEL, [(t, "") for t in (*type_labels(row.model), *row.subtypes)]),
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
        """Return the terms that an earlier decision rested on, for a page that cannot be read."""
        ids = {pk for pk, _ in rule_decisions(applied_rules).values()}
        return tuple(
            (scope, target)
            for (kind, scope, target), rules in self.rules.items()
            if kind == Kind.TERM and any(rule.pk in ids for rule in rules)
        )

    def _find(self, kind: str, targets: Iterable[tuple[str, str]]) -> list[Rule]:
        return [rule for target in targets for rule in self.rules.get((kind, *target), ())]


@lru_cache(maxsize=1024)
def type_labels(model: type[Model] | None) -> list[str]:
    """Return the labels of a model and of those that it inherits from."""
    bases = model.__mro__ if model else ()
    return [base._meta.label_lower for base in bases if hasattr(base, "_meta")]
