"""One step of a ModelProvider's sync or scan: read the next keys of a range, then store them."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import first_build
from django_xmlsitemap.catalog.entries.rulebook import Rulebook
from django_xmlsitemap.catalog.entries.writer import write
from django_xmlsitemap.catalog.jobs import (
    comparison,
    dependencies,
    pending_changes,
    repairs,
    sync_warnings,
)
from django_xmlsitemap.catalog.jobs.configuration import configuration, stored_map
from django_xmlsitemap.catalog.readers.pages import RAISED, Row
from django_xmlsitemap.catalog.readers.summaries import RowSummaries
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import BATCH, among
from django_xmlsitemap.db.connections import has_single_writer
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import KeyRange, Section, State
from django_xmlsitemap.providers import keys

# A worker's step reads for this long, but stores no more new rows than this under one lock.
_STEP_SECONDS, _STEP_ROWS = 0.4, 10_000


class Step(NamedTuple):
    """The rows that a step read, and the cursor after it: None at the end of the range."""

    rows: list[Row]
    cursor: str | int | None
    # How many more rows it found to be unchanged.
    unchanged: int = 0
    # The rows of a first build that come before those, by column.
    new: RowSummaries | None = None


def read(context: SectionContext, key_range: KeyRange) -> Step:
    """Take the next step of a range, without the lock."""
    kinds = {KeyRange.Kind.READ: _read, KeyRange.Kind.FIND: _find, KeyRange.Kind.SWEEP: _sweep}
    return kinds[KeyRange.Kind(key_range.kind)](context, key_range)


def store(context: SectionContext, step: Step) -> int:
    """Store what a step read, under the lock, and return how many pages that was."""
    context.counts.read += step.unchanged
    overtaken: set[str] = set()
    # In the order of their keys, since the earlier of two rows owns a URL.
    unusual = []
    if step.new:
        # During a deploy, the map may be one for other settings than ours.
        sitemap = stored_map(context.site)
        is_ours = sitemap is not None and sitemap.configuration == configuration(context.site)
        unusual = first_build.store(context, step.new, render=is_ours)
    for at in range(0, len(unusual), BATCH):
        overtaken |= write(context, unusual[at : at + BATCH], by_sync=True)
    note_repairs = partial(repairs.note, context, context.model_reader.queries)
    overtaken |= write(context, step.rows, by_sync=True, on_edits=note_repairs)
    pending_changes.defer(context, overtaken)
    if context.section.job == Section.Job.SYNC:
        sync_warnings.note(context, dependencies.findings(context.model_reader))
    new = len(set(step.new.keys)) if step.new else 0
    return step.unchanged + new + sum(len(row.pages) for row in step.rows)


def _read(context: SectionContext, key_range: KeyRange) -> Step:
    """Read batches for a moment. Each step costs a dozen queries, however few its rows."""
    if key_range.after is None:
        context.model_reader.check_sample()
    brief = context.budget.is_request or has_single_writer()
    moment = Budget(0 if brief else min(_STEP_SECONDS, context.budget.left))
    rulebook = Rulebook(context.section.provider, context.site, [])
    step = _read_batch(context, key_range.after, key_range.until, rulebook)
    while isinstance(step.cursor, str) and not step.rows and not moment.spent:
        more = _read_batch(context, step.cursor, key_range.until, rulebook)
        if step.new and more.new:
            step.new.extend(more.new)
        step = Step(more.rows, more.cursor, step.unchanged + more.unchanged, step.new or more.new)
        if step.new and len(step.new.keys) >= _STEP_ROWS:
            break
    return step


def _read_batch(
    context: SectionContext, after: str | None, until: str | None, rulebook: Rulebook
) -> Step:
    reader = context.model_reader
    if not context.budget.is_request and reader.can_summarise:
        with suppress(ProviderError):  # An ordinary read tells which row is at fault.
            summaries = reader.summaries_after(after, until)
            summaries.classified = reader.classify(summaries.keys)
            if context.section.is_built:
                wrong = comparison.differing(context, summaries, rulebook)
                unchanged = len(set(summaries.keys) - wrong)
                return Step(_repair(context, wrong), summaries.cursor, unchanged)
            with reader.running(language := reader.languages[0]):
                summaries.check(reader.maker, language)
            return Step([], summaries.cursor, new=summaries if summaries.keys else None)
    return Step(*reader.read_after(after, until, context.budget))


def _find(context: SectionContext, key_range: KeyRange) -> Step:
    """Look for visible rows that have no entry, or that raised when they were last read."""
    reader = context.model_reader
    batch, cursor = reader.keys_after(key_range.after, key_range.until)
    known = context.entries.filter(among("source_number", keys.to_numbers(batch)))
    # What made a row raise may have passed.
    known = known.exclude(problem__startswith=RAISED)
    stored = set(known.exclude(state=State.GONE).values_list("source_key", "language"))
    if len(reader.languages) > 1:
        visible = reader.visible(batch)
    else:
        visible = {(key, reader.languages[0]) for key in batch}
    return Step(_repair(context, {key for key, _ in visible - stored}), cursor)


def _sweep(context: SectionContext, key_range: KeyRange) -> Step:
    """Look for entries whose row is no longer visible."""
    entries = context.entries.order_by("source_number")
    if key_range.after is not None:
        entries = entries.filter(source_number__gt=key_range.after)
    columns = ("source_number", "source_key", "language", "state")
    batch = list(entries.values_list(*columns)[:BATCH])
    cursor = batch[-1][0] if len(batch) == BATCH else None
    if cursor is not None:  # The last row may have more entries.
        batch += context.entries.filter(source_number=cursor).values_list(*columns)
    stored = {(key, language) for _, key, language, state in batch if state != State.GONE}
    visible = context.model_reader.visible({key for key, _ in stored})
    return Step(_repair(context, {key for key, _ in stored - visible}), cursor)


def _repair(context: SectionContext, wrong: set[str]) -> list[Row]:
    """Read the rows that were found to be wrong, and queue those that time is short for."""
    if not wrong:
        return []
    rows = context.model_reader.read(sorted(wrong, key=keys.to_number), context.budget)
    pending_changes.defer(context, wrong - {row.key for row in rows})
    return rows
