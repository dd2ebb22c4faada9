"""Drops, for many sites at once, the changes of rows that are not theirs.

A save cannot know which sites its row is on, so each of the provider's sites gets the change. Say
post 7 is on one site of 200. On the other 199 it is not in `get_queryset()` and has no entry, so
applying the change would only log a write and delete the change. Here each of those sites costs
the one query that asks its provider, and the rest is done for all of them in one transaction.

Whatever is in doubt, or is on a site whose lock is taken, stays waiting for
`pending_changes.apply`.
"""

from collections import defaultdict

from django_xmlsitemap.catalog.context import SectionContext, record_writes
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH, among, new
from django_xmlsitemap.db.locks import locked_where_free
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Entry, PendingChange, Section, State
from django_xmlsitemap.providers import keys, registry
from django_xmlsitemap.sites import Site, Sites

_MOST_CHANGES = 20_000
# For each section's id, the keys of its changes by their ids.
Waiting = dict[int, dict[int, str]]


def first_to_apply(sites: Sites) -> Site | None:
    """Return the first site of any provider for which changes are waiting."""
    providers = PendingChange.objects.values("provider")
    sections = Section.objects.filter(active=True, provider__in=providers).order_by("site_id")
    return next(filter(None, map(sites.get, sections.values_list("site__name", flat=True))), None)


def drop_unrelated_changes(sites: Sites, budget: Budget) -> None:
    """Drop the changes of each section that has none of their rows."""
    copies = PendingChange.objects.filter(via=PendingChange.ROW).exclude(site="").order_by("pk")
    found = list(copies.values_list("pk", "provider", "site", "key")[:_MOST_CHANGES])
    # More rows than one batch are an import, and looking for them would hold the lock too long.
    if not 0 < len({key for *_, key in found}) <= BATCH:
        return
    by_name: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for pk, provider, name, key in found:
        by_name[provider, name][pk] = key
    sections = Section.objects.filter(active=True, is_built=True, error="")
    contexts, waiting = {}, {}
    for pk, provider, name in sections.values_list("pk", "provider", "site__name"):
        if (changes := by_name.get((provider, name))) and (site := sites.get(name)):
            contexts[pk] = SectionContext(site, new(Section, id=pk, provider=provider), budget)
            waiting[pk] = changes
    unrelated = {
        pk: changes
        for pk, changes in _without_entries(waiting).items()
        if not budget.spent and _has_none(contexts[pk], set(changes.values()))
    }
    if not unrelated:
        return
    with locked_where_free(budget, {contexts[pk].site.name for pk in unrelated}) as held:
        unrelated = {pk: unrelated[pk] for pk in unrelated if contexts[pk].site.name in held}
        # A read that began before ours may have stored one of the rows since, or be about to.
        unrelated = _without_entries(unrelated)
        record_writes({pk: set(changes.values()) for pk, changes in unrelated.items()})
        ids = [pk for changes in unrelated.values() for pk in changes]
        PendingChange.objects.filter(among("pk", ids)).delete()


def _without_entries(waiting: Waiting) -> Waiting:
    """Keep the sections in which none of the changed rows has an entry, other than a gone one."""
    numbers = {pk: set(map(keys.to_number, changes.values())) for pk, changes in waiting.items()}
    entries = Entry.objects.filter(
        among("section__pk", numbers), among("source_number", set().union(*numbers.values()))
    )
    stored = entries.exclude(state=State.GONE).values_list("section_id", "source_number")
    having = {pk for pk, number in stored if number in numbers[pk]}
    return {pk: changes for pk, changes in waiting.items() if pk not in having}


def _has_none(context: SectionContext, wanted: set[str]) -> bool:
    """Say whether it is certain that none of these rows is in the section's queryset."""
    if not context.has_model or context.provider not in registry.providers(context.site):
        return False
    try:
        return not context.model_reader.visible(wanted)
    except ProviderError:
        return False
