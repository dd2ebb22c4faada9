"""Turns signals and `invalidate` into pending changes, without a query or any provider code."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from django.apps import apps
from django.db import router
from django.db.models import Manager, Model, Q, QuerySet
from django.db.models.signals import m2m_changed, post_delete, post_save, pre_delete

from django_xmlsitemap import internals
from django_xmlsitemap.changes import tracking
from django_xmlsitemap.changes.outbox import Change
from django_xmlsitemap.changes.reporting import deleting_row, gathering
from django_xmlsitemap.changes.tracking import report
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import PendingChange
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.providers import keys, registry, relations, trees
from django_xmlsitemap.providers.base import ModelProvider, Provider
from django_xmlsitemap.providers.relations import Hop

_UID = "django_xmlsitemap"
_MOST_KEYS = 500


class Event(NamedTuple):
    """What happened to a row. Anything may have happened to one that `invalidate` reported."""

    instance: Model
    created: bool = False
    deleted: bool = False
    reported: bool = False


Watcher = Callable[[Event], Change]
_watchers: dict[type[Model], list[Watcher]] = {}
_memberships: dict[type[Model], list[tuple[str, Hop | None]]] = {}
# The nodes of trees whose moves matter to a provider.
_movable: set[type[Model]] = set()
# Why a provider's models could not all be listened to, for the system checks.
unwatched: dict[str, str] = {}


def invalidate(target: Any, pks: Iterable[Any] | None = None, *, scope: str | None = None) -> None:
    """Report a change that sent no signal.

    `target` is an instance, a model or a queryset, or a provider's class or name. `pks` narrows a
    model or a ModelProvider to some rows. `scope` narrows a provider, or each provider of a model,
    to its `rows_in(scope)`.
    """
    if isinstance(pks, str | bytes) or not isinstance(pks, Iterable | None):
        pks = [pks]
    if isinstance(target, str) or (isinstance(target, type) and issubclass(target, Provider)):
        provider = registry.require(target)
        model = provider.model if issubclass(provider, ModelProvider) else None
        changes = [Change(provider.name)]
        if model and scope is not None:
            changes = [Change(provider.name, PendingChange.SCOPE, xml.legal(scope))]
        elif model and pks is not None:
            changes = [_own(provider.name, Event(_stand_in(model, pk))) for pk in pks]
        report(changes, router.db_for_write(model or PendingChange))
        return
    using = None
    if isinstance(target, Model):
        model, events = target._meta.model, [target]
        using = router.db_for_write(model, instance=target)
    elif isinstance(target, QuerySet | Manager):
        model, using, events = target.model, internals.chosen_database(target), None
    elif isinstance(target, type) and issubclass(target, Model):
        model, events = target, None
    else:
        raise InvalidValueError(
            f"invalidate() takes an instance, a model, a queryset or a provider, not {target!r}."
        )
    if events is None and pks is not None:
        events = [_stand_in(model, pk) for pk in pks]
    found = _changes_for(model, events) if scope is None else _scoped(model, scope)
    report(found, using or router.db_for_write(model))


def moved(model: type[Model], place: Q, using: str) -> None:
    """Report the node that a library has moved to some place in a tree without saving it."""
    if model in _movable and tracking.is_on():
        for node in model._base_manager.using(using).filter(place):
            _saved(model, node, created=False, using=using)


def _scoped(model: type[Model], scope: str) -> Iterator[Change]:
    """A scope means something to those who list the model's rows. The others read everything."""
    for name in dict.fromkeys(change.provider for change in _changes_for(model, None)):
        provider = registry.require(name)
        if issubclass(provider, ModelProvider) and _tables(provider.model) & _tables(model):
            yield Change(name, PendingChange.SCOPE, xml.legal(scope))
        else:
            yield Change(name)


def _stand_in(model: type[Model], key: Any) -> Model:
    """Return an instance for a key, which may be given as a row or as values_list() gives it."""
    if isinstance(key, tuple) and len(key) == 1:
        (key,) = key
    return model(pk=key.pk if isinstance(key, Model) else key)


def _changes_for(model: type[Model], instances: list[Model] | None) -> Iterator[Change]:
    for watcher in _watchers.get(model, ()):
        provider = watcher.args[0]  # type: ignore[attr-defined]
        if instances is None:
            yield Change(provider)
        else:
            yield from (watcher(Event(instance, reported=True)) for instance in instances)
    yield from (Change(provider) for provider, _ in _memberships.get(model, ()))


def connect(**kwargs: Any) -> None:
    """Listen to exactly the models that the registered providers depend on."""
    if not apps.models_ready:
        return
    for model in _watchers:
        post_save.disconnect(sender=model, dispatch_uid=_UID)
        pre_delete.disconnect(sender=model, dispatch_uid=_UID)
        post_delete.disconnect(sender=model, dispatch_uid=_UID)
    for model in _memberships:
        m2m_changed.disconnect(sender=model, dispatch_uid=_UID)
    _watchers.clear()
    _memberships.clear()
    _movable.clear()
    unwatched.clear()
    for provider in registry.providers():
        try:
            _watch(provider)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            unwatched[provider.name] = str(error)
    if not tracking.is_on():
        return
    for model in _watchers:
        post_save.connect(_saved, sender=model, dispatch_uid=_UID)
        pre_delete.connect(deleting_row, sender=model, dispatch_uid=_UID)
        post_delete.connect(gathering(_deleted), sender=model, dispatch_uid=_UID)
    for model in _memberships:
        m2m_changed.connect(_linked, sender=model, dispatch_uid=_UID)


def follow_setting(setting: str, **kwargs: Any) -> None:
    """Receive `setting_changed`, so that a test can override TRACK_CHANGES."""
    if setting == "XMLSITEMAP":
        connect()
        tracking.reconnect()


def heard_by(provider: str) -> set[type[Model]]:
    """Return the models, and the tables of many-to-many fields, whose signals reach a provider."""
    saved = {m for m, found in _watchers.items() if any(w.args[0] == provider for w in found)}  # type: ignore[attr-defined]
    return saved | {m for m, found in _memberships.items() if provider in dict(found)}


@cache
def _tables(model: type[Model]) -> frozenset[type[Model]]:
    concrete = model._meta.concrete_model or model
    return frozenset({concrete, *concrete._meta.all_parents})


def family(model: type[Model]) -> list[type[Model]]:
    """Return the models whose saves can write to one of this model's tables."""
    return [other for other in apps.get_models(True) if _tables(other) & _tables(model)]


def _listen(model: type[Model], watcher: Watcher) -> None:
    for sender in family(model):
        _watchers.setdefault(sender, []).append(watcher)


def _watch(provider: type[Provider]) -> None:
    if issubclass(provider, ModelProvider):
        _watch_rows(provider)
    for watched in provider.watch:
        model = apps.get_model(watched) if isinstance(watched, str) else watched
        for table in [model, *(part.field.related_model for part in relations.parts(model))]:
            _listen(table, partial(_anything, provider.name))
        _movable.update(family(model))
        throughs = [_through(field) for field in model._meta.get_fields() if field.many_to_many]
        for through in [*throughs, model]:
            _memberships.setdefault(through, []).append((provider.name, None))


def _watch_rows(provider: type[ModelProvider]) -> None:
    name, model = provider.name, provider.model
    for sender in family(model):
        shared = min(_tables(sender) & _tables(model), key=lambda table: table._meta.label)
        same_key = keys.root_of(sender) is keys.root_of(model)
        watcher = partial(_own, name) if same_key else partial(_parent, name, shared._meta.pk)
        _watchers.setdefault(sender, []).append(watcher)
    # A change of membership is a change of the row, though no save announces it.
    own = [Hop(field, "", field.name, model) for field in model._meta.many_to_many]
    for hop in {hop.far: hop for hop in [*own, *relations.watched(provider)]}.values():
        if hop.field.many_to_many:
            through = _through(hop.field)
            _memberships.setdefault(through, []).append((name, hop))
            if not through._meta.auto_created:
                _listen(through, partial(_holder, name, hop))
    _watch_relations(provider)


def _watch_relations(provider: type[ModelProvider]) -> None:
    name = provider.name
    # The trees whose branches are followed, by the path that leads to them.
    followed: dict[str, trees.Tree] = {}
    if not provider._reports_own_branches and (own := trees.tree_of(provider.model)):
        followed[""] = own
        _listen(own.model, partial(_node, name, None, own))
        _movable.update(family(own.model))
    for hop in relations.watched(provider):
        far, above = hop.field.related_model, followed.get(hop.near)
        _movable.update(family(far))
        if hop.is_part:
            _listen(far, partial(_part, name, hop, bool(above)))
        elif not (hop.is_forward_key or hop.field.many_to_many):
            _listen(far, partial(_holder, name, hop))
        elif above and hop.field == above.parent:
            followed[hop.far] = above  # A parent's branch holds its children already.
        elif tree := trees.tree_of(far):
            followed[hop.far] = tree
            _listen(far, partial(_node, name, hop, tree))
        else:
            _listen(far, partial(_related, name, hop))


def _through(field: Any) -> type[Model]:
    through: type[Model] = getattr(field, "through", None) or field.remote_field.through
    return through


def _own(provider: str, event: Event) -> Change:
    return _keyed(provider, PendingChange.ROW, event.instance._meta.model, event.instance.pk)


def _keyed(provider: str, via: str, model: type[Model], value: object) -> Change:
    """A row of `model`, by its key as entries spell it. What is no key may stand for any row."""
    try:
        key = None if value is None else keys.canonical(model, value)
    except Exception:  # noqa: BLE001 - a custom field's to_python() must not fail the save
        key = None
    return Change(provider) if key is None else Change(provider, via, key)


def _near(provider: str, hop: Hop, value: object) -> Change:
    """The row that a relation leaves. It may inherit the relation, but not the key."""
    if keys.root_of(hop.field.model) is not keys.root_of(hop.near_model):
        return Change(provider)
    return _keyed(provider, hop.near, hop.near_model, value)


def _parent(provider: str, key: Any, event: Event) -> Change:
    """A model that shares a table with the provider's, but not its primary key."""
    value = event.instance.__dict__.get(key.attname)  # Loading a deferred one could fail.
    return Change(provider) if value is None else Change(provider, key.name, str(value))


def _anything(provider: str, event: Event) -> Change:
    return Change(provider)


def _related(provider: str, hop: Hop, event: Event) -> Change:
    """A row that pages point at. Once it is deleted, no link to it is left to follow."""
    same_key = keys.root_of(event.instance._meta.model) is keys.root_of(hop.field.related_model)
    if event.deleted or event.reported or not same_key:
        return Change(provider)
    return Change(provider, hop.far, keys.to_text(event.instance.pk))


def _node(provider: str, hop: Hop | None, tree: trees.Tree, event: Event) -> Change:
    """A node of a tree: one of the provider's own rows, or one that `hop` leads to."""
    model, via = event.instance._meta.model, hop.far if hop else PendingChange.ROW
    if keys.root_of(model) is not keys.root_of(tree.model):
        return Change(provider)
    if event.deleted:
        # Rows that are deleted with it report themselves. Any others have lost their link to it.
        unlinks = hop and (hop.field.many_to_many or trees.outlives_target(hop.field))
        if unlinks or tree.leaves_orphans:
            return Change(provider)
    elif not event.created:
        via = PendingChange.BRANCH + via
    return _keyed(provider, via, model, event.instance.pk)


def _part(provider: str, hop: Hop, is_of_node: bool, event: Event) -> Change:
    """A part of a row, such as a translation. It never passes to another row."""
    change = _holder(provider, hop, event._replace(created=True))
    if is_of_node and change.via != PendingChange.EVERYTHING:
        return change._replace(via=PendingChange.BRANCH + change.via)
    return change


def _holder(provider: str, hop: Hop, event: Event) -> Change:
    """A row that holds the link. An update may have moved the link, and its old end is unknown."""
    field = hop.field
    link: Any
    if field.many_to_many:
        column = internals.near_column(field)
        link = next((f for f in event.instance._meta.concrete_fields if f.column == column), None)
    else:
        link = getattr(field, "field", None)
    to_key = link and (not link.is_relation or link.target_field.primary_key)
    value = event.instance.__dict__.get(link.attname) if link and to_key else None
    if value is None or not (event.created or event.deleted):
        return Change(provider)
    return _near(provider, hop, value)


def _saved(sender: type[Model], instance: Model, created: bool, using: str, **kwargs: Any) -> None:
    event = Event(instance, created=created)
    report([watcher(event) for watcher in _watchers.get(sender, ())], using)


def _deleted(sender: type[Model], instance: Model, using: str, **kwargs: Any) -> None:
    event = Event(instance, deleted=True)
    report([watcher(event) for watcher in _watchers.get(sender, ())], using)


def _linked(sender: type[Model], instance: Model, action: str, **kwargs: Any) -> None:
    pks = kwargs["pk_set"]
    if not action.startswith("post_") or (pks is not None and not pks):
        return
    changes = []
    for provider, hop in _memberships.get(sender, ()):
        if hop is None:
            changes.append(Change(provider))
            continue
        from_near = kwargs["reverse"] == (hop.field.auto_created and not hop.field.concrete)
        near = [instance.pk] if from_near else []
        if not from_near or getattr(hop.field.remote_field, "symmetrical", False):
            if pks is None or len(pks) >= _MOST_KEYS:
                changes.append(Change(provider))
                continue
            near += pks
        changes += [_near(provider, hop, pk) for pk in near]
    report(changes, kwargs["using"])
