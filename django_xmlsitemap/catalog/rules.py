"""Makes and changes rules, and has the pages that they cover read again.

A rule changes no entry by itself. Saving one records pending changes, as saving a page does, and
`entries.rulebook` applies the rules when those pages are written.
"""

import re
from dataclasses import asdict, dataclass
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import Model, Q
from django.db.models.signals import post_save, pre_delete, pre_save
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.entries.rulebook import page_scope, type_labels
from django_xmlsitemap.changes.outbox import Change
from django_xmlsitemap.changes.reporting import report
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import Entry, PendingChange, Rule, Section
from django_xmlsitemap.models.rules import HIDDEN, choice_values, rule_anchor, rule_identity
from django_xmlsitemap.protocol import fields, locations
from django_xmlsitemap.providers import keys, registry
from django_xmlsitemap.providers.base import ModelProvider, Provider
from django_xmlsitemap.sites import Site, get_sites

Kind = Rule.Kind
UNCHANGED: Any = type("Unchanged", (), {"__repr__": lambda self: "UNCHANGED"})()
_NOT_BOTH = "A page cannot have both include=True and noindex=True."
_DECIDING = ("include", "changefreq", "priority")
# Each hint, its parser, and how a rule stores its absence.
_PARSERS = (("changefreq", fields.parse_changefreq, ""), ("priority", fields.parse_priority, None))


@dataclass(frozen=True)
class Target:
    """What a rule applies to: its natural key."""

    kind: str
    scope: str = ""
    target: str = ""
    site: str = ""

    @property
    def identity(self) -> str:
        """The value of `Rule.identity`."""
        return rule_identity(self.kind, self.scope, self.target, self.site)

    def rule(self) -> Rule | None:
        """Return the stored rule."""
        return Rule.objects.filter(identity=self.identity).first()


def set_rule(
    *,
    page: Model | None = None,
    path: str | None = None,
    term: Model | None = None,
    model: type[Model] | str | None = None,
    provider: type[Provider] | str | None = None,
    site: Site | str | None = None,
    include: bool | None = UNCHANGED,
    noindex: bool | None = UNCHANGED,
    changefreq: str | None = UNCHANGED,
    priority: float | str | None = UNCHANGED,
) -> None:
    """Set a rule for one target, as an editor does. An omitted value stays, and None clears it."""
    targets = {"page": page, "path": path, "term": term, "model": model, "provider": provider}
    given = [(kind, value) for kind, value in targets.items() if value is not None]
    if len(given) != 1:
        raise InvalidValueError(f"set_rule() takes exactly one of {', '.join(targets)}.")
    target = target_for(*given[0], site=site)
    store(target, include=include, noindex=noindex, changefreq=changefreq, priority=priority)


def target_for(kind: str, value: Any, site: Site | str | None = None) -> Target:
    """Return the target for an instance, a path pattern, a model or a provider."""
    name = site.name if isinstance(site, Site) else site or ""
    if name and not (isinstance(name, str) and get_sites().get(name)):
        raise InvalidValueError(_("No site is named %(name)r.") % {"name": name})
    if kind == Kind.PATH:
        pattern, owner = parse_pattern(value)
        if name and owner and owner != name:
            raise InvalidValueError(_("%(url)s is not on %(site)s.") % {"url": value, "site": name})
        return Target(kind, "", pattern, name or owner)
    if kind == Kind.PROVIDER:
        if not isinstance(getattr(value, "name", value), str):
            raise InvalidValueError(f"A provider is given by its name or class, not {value!r}.")
        return Target(kind, Rule.PROVIDER_SCOPE + registry.require(value).name, "", name)
    if kind == Kind.MODEL:
        try:
            return Target(kind, (_model(value))._meta.label_lower, "", name)
        except (LookupError, ValueError) as error:
            raise InvalidValueError(f"{value!r} is not a model.") from error
    pk = value.pk if isinstance(value, Model) else None
    if None in (pk if isinstance(pk, tuple) else [pk]):
        raise InvalidValueError(f"A {kind} is a saved instance of a model, not {value!r}.")
    return Target(kind, *keys.identity(value), name)


def target_of(entry: Entry) -> Target:
    """Return the target for the page that an entry belongs to, on every site."""
    return Target(Kind.PAGE, page_scope(entry.section.provider), entry.source_key)


def _model(value: Any) -> type[Model]:
    if isinstance(value, type) and issubclass(value, Model):
        return value
    return apps.get_model(str(value))


def parse_pattern(text: object) -> tuple[str, str]:
    """Return a typed path or URL pattern as rules store it, and the site that a URL names."""
    pattern = re.sub(r"\*+", "*", str(text).strip())
    sites = get_sites()
    if pattern.lower().startswith(("http://", "https://")):
        url = locations.resolve(pattern, "")
        if (site := sites.containing(url)) is None:
            raise InvalidValueError(_("%(url)s is outside the site.") % {"url": pattern})
        return url[len(site.origin) :], site.name if len(sites) > 1 else ""
    if not pattern.startswith(("/", "*")):
        raise InvalidValueError(
            _("A path starts with / or *, as in /blog/*. %(path)r does not.") % {"path": text}
        )
    # Under a made-up origin, so that it is encoded exactly as pages' paths are.
    origin = "https://pattern.invalid"
    star = "/" * pattern.startswith("*")
    try:
        return locations.resolve(origin + star + pattern, "")[len(origin + star) :], ""
    except InvalidValueError as error:
        raise InvalidValueError(str(error).replace(origin + star, "")) from None


def store(target: Target, **values: Any) -> Rule | None:
    """Change some values of a rule. A rule that is left with none is deleted."""
    values = {name: value for name, value in values.items() if value is not UNCHANGED}
    for name in ("include", "noindex"):
        if values.get(name) not in (True, False, None):
            raise InvalidValueError(f"{name} is True, False or None, not {values[name]!r}.")
    if values.get("include") and values.get("noindex"):
        raise InvalidValueError(_NOT_BOTH)
    for name, parse, empty in _PARSERS:
        if name in values:
            values[name] = empty if values[name] in (None, "") else parse(values[name])
    with transaction.atomic(using=connection().alias):
        rules = Rule.objects.select_for_update()
        rule = rules.filter(identity=target.identity).first()
        values |= _choice_after(rule or Rule(), values)
        if rule is None and any(values.get(name) not in (None, "") for name in _DECIDING):
            defaults = {**asdict(target), **values}
            rule = rules.get_or_create(identity=target.identity, defaults=defaults)[0]
        if rule is None or all(getattr(rule, name) == value for name, value in values.items()):
            return rule
        for name, value in values.items():
            setattr(rule, name, value)
        if rule.include is None and not rule.changefreq and rule.priority is None:
            rule.delete()
            return None
        rule.save()
    return rule


def _choice_after(rule: Rule, values: dict[str, Any]) -> dict[str, bool | None]:
    """Return `include` and `noindex` once some values are given for a rule."""
    if values.get("noindex"):
        return choice_values(HIDDEN)
    if rule.choice == HIDDEN and "noindex" not in values and values.get("include", False) is False:
        return choice_values(HIDDEN)
    # To stop hiding a page is to undo its exclusion too, unless that is asked for.
    return choice_values(values.get("include", None if rule.choice == HIDDEN else rule.include))


def _changes_for(rule: Rule) -> list[Change]:
    """During a deploy, another version may have providers that this process knows only by name."""
    stored = Section.objects.filter(Q(active=True) | Q(deactivated_at__isnull=False))
    others = stored.exclude(provider__in=[p.name for p in registry.providers()])
    names = others.values_list("provider", flat=True).distinct()
    return [*_own_changes(rule), *(Change(name, site=rule.site) for name in names)]


def _own_changes(rule: Rule) -> list[Change]:
    providers = registry.providers()
    if rule.scope.startswith(Rule.PROVIDER_SCOPE):
        return [Change(rule.scope.removeprefix(Rule.PROVIDER_SCOPE), site=rule.site)]
    if rule.kind == Kind.PATH:
        return [
            Change(p.name, PendingChange.URL_PATTERN, rule.target, rule.site) for p in providers
        ]
    if rule.kind == Kind.TERM:
        return [Change(p.name, site=rule.site) for p in providers]
    try:
        label = keys.root_of(apps.get_model(rule.scope))._meta.label_lower
    except (LookupError, ValueError):
        label = ""  # An abstract model, or one that is gone.
    has_model = [p for p in providers if issubclass(p, ModelProvider)]
    related = [p for p in has_model if keys.root_of(p.model)._meta.label_lower == label]
    if rule.kind == Kind.PAGE:
        return [Change(p.name, PendingChange.ROW, rule.target, rule.site) for p in related]
    # A provider of a parent model may load its rows as subclasses, abstract bases and all.
    related += [p for p in has_model if not label or rule.scope in type_labels(p.model)]
    return [Change(p.name, site=rule.site) for p in related]


def _clean(rule: Rule) -> None:
    """A fixture may have been written by hand, and no form has seen it."""
    if rule.kind not in Kind.values:
        raise InvalidValueError(f"The kind {rule.kind!r} is not one of {', '.join(Kind.values)}.")
    if rule.include and rule.noindex:
        raise InvalidValueError(_NOT_BOTH)
    for name, parse, empty in _PARSERS:
        value = getattr(rule, name)
        setattr(rule, name, empty if value in (None, "") else parse(value))
    if rule.kind == Kind.PATH:
        rule.target, site = parse_pattern(rule.target)
        rule.site = rule.site or site
    elif not rule.scope.startswith(Rule.PROVIDER_SCOPE):
        rule.scope = rule.scope.lower()


def _before_save(instance: Rule, raw: bool, using: str, **kwargs: Any) -> None:
    if raw:
        _clean(instance)
    vars(instance).update(choice_values(instance.choice))
    instance.identity = rule_identity(*instance.natural_key())
    instance.anchor, instance.anchor_length = rule_anchor(instance.kind, instance.target)
    rules = Rule.objects.using(using)
    stored = rules.filter(pk=instance.pk).first() if instance.pk else None
    if raw:
        # A fixture's rule replaces the one for its target, never another that has its id.
        if same := rules.filter(identity=instance.identity).first():
            instance.pk = same.pk
        elif stored:
            instance.pk = None
    elif stored:
        # It may have had another target, whose pages are now free of it.
        instance.__dict__["former_changes"] = _changes_for(stored)


def _after_save(instance: Rule, using: str, **kwargs: Any) -> None:
    report([*instance.__dict__.pop("former_changes", ()), *_changes_for(instance)], using)


def _before_delete(instance: Rule, using: str, **kwargs: Any) -> None:
    """This runs in the deletion's transaction. The instance may be stale or partly loaded."""
    for stored in Rule.objects.using(using).filter(pk=instance.pk):
        report(_changes_for(stored), using)


def _renumber(instance: PendingChange, raw: bool, **kwargs: Any) -> None:
    """Loading rules and pages records changes, whose ids a fixture's own must not take."""
    if raw:
        instance.pk = None


def connect() -> None:
    """Listen to rules, however they are saved."""
    pre_save.connect(_before_save, sender=Rule)
    post_save.connect(_after_save, sender=Rule)
    pre_delete.connect(_before_delete, sender=Rule)
    pre_save.connect(_renumber, sender=PendingChange)
