"""Decides which rules apply to a page.

Each of `include`, `changefreq` and `priority` is decided apart, by the narrowest kind of rule that
sets it. The result is stored in `Entry.applied_rules`, as each value with the id of its rule. So
`out@12 w@3 0.6@7` says that rule 12 excludes the page, rule 3 makes it weekly, and rule 7 gives it
the priority 0.6. The first word may also be `in`, or `noindex` if the rule hides the page too.
It is that short because one rule on a provider puts it in every entry.
"""

import json
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, count
from operator import itemgetter
from typing import Any

from django.db.models import Model, Q

from django_xmlsitemap.catalog.readers.pages import Page, Row
from django_xmlsitemap.catalog.readers.summaries import RowSummaries
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.models import Entry, Rule, State
from django_xmlsitemap.models.rules import HIDDEN, anchor_number
from django_xmlsitemap.protocol import limits
from django_xmlsitemap.providers import keys, registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import Site

Kind = Rule.Kind
_any_rule = Prepared(Rule, lambda: Rule.objects.order_by().values_list("pk")[:1])
# For more pages than this, as many rules are quicker to load than to look for.
_FEW = 300
_IS_PATTERN = Q(anchor_length__isnull=False)
_anchor_lengths = Prepared(
    Rule, lambda: Rule.objects.filter(_IS_PATTERN).values_list("anchor_length").distinct()
)
_CHOICES = {HIDDEN: HIDDEN, False: "out", True: "in"}
# For each value of a rule: its rank, of which the lowest wins between equal rules, and its word.
_VALUES: dict[str, tuple[Any, Any]] = {
    "choice": (list(_CHOICES).index, _CHOICES.get),
    "changefreq": (limits.CHANGEFREQS.index, lambda changefreq: changefreq[0]),
    "priority": (lambda priority: -priority, float),
}
_WORDS: dict[str, dict[str, Any]] = {
    "in": {"include": True},
    "out": {"include": False},
    HIDDEN: {"include": False, "noindex": True},
    **{word[0]: {"changefreq": word} for word in limits.CHANGEFREQS},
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
    if applied_rules.startswith("{"):  # Release 0.1 wrote JSON, which the next sync replaces.
        return {name: tuple(pair) for name, pair in json.loads(applied_rules).items()}
    decisions: dict[str, tuple[int, Any]] = {}
    for word, pk in (part.split("@") for part in applied_rules.split()):
        values = _WORDS.get(word) or {"priority": float(word)}
        decisions |= {name: (int(pk), value) for name, value in values.items()}
    return decisions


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
    """The rules that can bear on one batch of rows. To write entries, make it under the lock.

    Of many rules it loads only those whose anchors the rows have (see `rule_anchor`), so the
    others cost it nothing. It passes over the ids in `without`, to show what lies beneath them.
    """

    def __init__(
        self, provider_name: str, site: Site, rows: Sequence[Row], *, without: Collection[int] = ()
    ) -> None:
        self._without, self._has_all = without, False
        self.rules: dict[int, Rule] = {}
        self._by_target: dict[tuple[str, str, str], list[Rule]] = {}
        # By the anchor's length, then by its text.
        self._patterns: dict[int, dict[str, list[Rule]]] = {}
        self._sites = ("", site.name)
        self._provider_name = provider_name
        self.provider_scope = Rule.PROVIDER_SCOPE + provider_name
        rows = [row for row in rows if row.pages or row.error]
        self._is_needed = bool(rows) and has_rules()
        if self._is_needed:
            pages = [page for row in rows for page in row.pages]
            targets = {key for row in rows for _, key in (("", row.key), *row.terms)}
            targets.update(key for page in pages for _, key in page.terms)
            self._load([page.path for page in pages], targets)

    def cover(self, entries: Sequence[Entry]) -> None:
        """Load the rules of stored entries too, for rows whose pages cannot be read."""
        if entries and self._is_needed:
            ids = {
                pk for entry in entries for pk, _ in rule_decisions(entry.applied_rules).values()
            }
            terms = Rule.objects.filter(bulk.among("pk", ids), kind=Kind.TERM)
            self._load([entry.path for entry in entries], terms.values_list("target", flat=True))

    def _load(self, paths: list[str], targets: Iterable[str]) -> None:
        self.scope = page_scope(self._provider_name)
        if not self._has_all and len(paths) > _FEW and not Rule.objects.all()[_FEW:].exists():
            self._has_all = True
            self._add(Rule.objects.all())
        if self._has_all:
            return
        paths = [path.replace("*", "%2A") for path in paths]
        anchors = {"", *paths, *targets}
        for (length,) in _anchor_lengths.tuples():
            anchors.update(_end(path, length) for path in paths)
        self._add(Rule.objects.filter(bulk.among("anchor", [*map(anchor_number, anchors)])))

    def suppose(self, unsaved: Sequence[Rule]) -> None:
        """Put rules that are not stored, each with an id of its own, in place of their targets'."""
        replaced = {rule.natural_key() for rule in unsaved}
        kept = [rule for rule in self.rules.values() if rule.natural_key() not in replaced]
        self.rules, self._by_target, self._patterns = {}, {}, {}
        self.scope = page_scope(self._provider_name)
        self._add([*kept, *unsaved])

    def _add(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            if rule.site not in self._sites or rule.pk in self.rules or rule.pk in self._without:
                continue
            self.rules[rule.pk] = rule
            if rule.kind == Kind.PATH and "*" in rule.target:
                by_anchor = self._patterns.setdefault(length := rule.anchor_length or 0, {})
                by_anchor.setdefault(_end(rule.target, length), []).append(rule)
            else:
                self._by_target.setdefault((rule.kind, rule.scope, rule.target), []).append(rule)

    def applied_rules(self, row: Row, page: Page) -> str:
        """Return what the rules decide for a page, as `Entry.applied_rules` stores it."""
        if not self.rules:
            return ""
        # In order of precedence. A rule on a term covers the term's own page too.
        levels = (
            self._find(Kind.PAGE, [(self.scope, row.key)]),
            self._at_path(page.path.replace("*", "%2A")),
            self._find(Kind.TERM, [(self.scope, row.key), *row.terms, *page.terms]),
            self._find(Kind.MODEL, [(t, "") for t in (*type_labels(row.model), *row.subtypes)]),
            self._find(Kind.PROVIDER, [(self.provider_scope, "")]),
        )
        return _decide([*filter(None, levels)])

    def applied_to(self, rows: RowSummaries, paths: list[str]) -> list[str]:
        """Load the rules of rows that are given by column, and return `applied_rules` of each.

        Rows of one type that no rule names, and that the same patterns fit, are decided once.
        """
        if not (self.rules or has_rules()):
            return [""] * len(paths)
        terms = (key for row in rows.classified.values() for _, key in row.terms)
        self._load(paths, chain(rows.keys, terms))
        if "*" in "".join(paths):
            paths = [path.replace("*", "%2A") for path in paths]
        alike: list[Any] = [*rows.models]
        for length, by_anchor in self._patterns.items():
            ends = map(itemgetter(slice(length, None) if length < 0 else slice(length)), paths)
            for at in _places(ends, by_anchor):
                tried = by_anchor[_end(paths[at], length)]
                alike[at] = (alike[at], *[r.pk for r in tried if matches(r.target, paths[at])])
        named = {target for *_, target in self._by_target} | rows.classified.keys()
        for at in chain(_places(rows.keys, named), _places(paths, named)):
            alike[at] = at
        decided = {
            kind: self.applied_rules(rows.row(at, ()), Page(paths[at]))
            for kind, at in dict(zip(alike, count())).items()
        }
        return [*map(decided.__getitem__, alike)]

    def terms_behind(self, applied_rules: str) -> tuple[tuple[str, str], ...]:
        """Return the terms that an earlier decision rested on, for a page that cannot be read."""
        rules = (self.rules.get(pk) for pk, _ in rule_decisions(applied_rules).values())
        return tuple((rule.scope, rule.target) for rule in rules if rule and rule.kind == Kind.TERM)

    def _find(self, kind: str, targets: Iterable[tuple[str, str]]) -> list[Rule]:
        return [rule for target in targets for rule in self._by_target.get((kind, *target), ())]

    def _at_path(self, path: str) -> list[Rule]:
        return self._find(Kind.PATH, [("", path)]) + [
            rule
            for length, by_anchor in self._patterns.items()
            for rule in by_anchor.get(_end(path, length), ())
            if matches(rule.target, path)
        ]


def _places(values: Iterable[str], wanted: Container[str]) -> Iterator[int]:
    return compress(count(), map(wanted.__contains__, values))


def _decide(levels: list[list[Rule]]) -> str:
    """Spell what some rules decide. They are grouped by kind, the narrowest first."""
    words = []
    for name, (rank, spell) in _VALUES.items():
        for rules in levels:
            values = ((getattr(rule, name), rule.pk) for rule in rules)
            if given := [(rank(v), pk, v) for v, pk in values if v is not None and v != ""]:
                _, pk, value = min(given)
                words.append(f"{spell(value)}@{pk}")
                break
    return " ".join(words)


def _end(path: str, length: int) -> str:
    return path[length:] if length < 0 else path[:length]


@lru_cache(maxsize=1024)
def type_labels(model: type[Model] | None) -> list[str]:
    """Return the labels of a model and of those that it inherits from."""
    bases = model.__mro__ if model else ()
    return [base._meta.label_lower for base in bases if hasattr(base, "_meta")]
