"""Compares the running totals with the entries that a test leaves, whatever it is about."""

from collections import Counter

import pytest

# Their tests leave the app's tables in place.
_GUARDED = tuple(f"tests/{name}/" for name in ("admin", "audit", "background", "catalog", "sites"))


def assert_counts_are_true():
    from django_xmlsitemap.catalog.entries.rulebook import rule_decisions
    from django_xmlsitemap.models import Entry, EntryCount

    true = Counter()
    columns = ("section_id", "state", "applied_rules", "problem", "file_id")
    for section, state, applied_rules, problem, file in Entry.objects.values_list(*columns):
        assert (state == "listed") == (file is not None), "Just the listed entries have a file."
        names = {state}
        if state in ("listed", "excluded"):
            names.update(str(pk) for pk, _ in rule_decisions(applied_rules).values())
        if problem and state != "elsewhere":
            names.update(["faulty", "faulty listed"] if file else ["faulty"])
        true.update((section, name) for name in names)
    stored = {(row.section_id, row.name): row.total for row in EntryCount.objects.all()}
    assert stored == dict(true), f"The totals are {stored}, but the entries give {dict(true)}."


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    has_database = item.get_closest_marker("django_db") or "db" in item.fixturenames
    if has_database and item.nodeid.startswith(_GUARDED):
        assert_counts_are_true()
    return result
