"""Writes reports as a table, JSON or CSV, a line at a time."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from django_xmlsitemap.features.audit.crawler import Summary
from django_xmlsitemap.features.audit.models import Finding
from django_xmlsitemap.features.audit.runner import Report
from django_xmlsitemap.protocol.spreadsheets import csv_text

_COLUMNS = ("kind", "url", "status", "detail", "target", "linked_from", "action")
_ROW = "{:<11}  {:<6}  {}\n"


def _values(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in _COLUMNS}


def describe(summary: Summary) -> str:
    """Return a site's totals in a line, followed by its notes."""
    counts = {"checked": summary.checked}
    counts["finding" if summary.findings == 1 else "findings"] = summary.findings
    for name in ("withdrawn", "still_withdrawn", "restored", "added"):
        if count := getattr(summary, name):
            counts[name.replace("_", " ")] = count
    totals = ", ".join(f"{count:,} {word}" for word, count in counts.items())
    return "".join(f"{line}\n" for line in [f"{summary.site}: {totals}", *summary.notes])


def as_table(reports: Iterable[Report]) -> Iterator[str]:
    """Yield text for people. Details go under the URL, which may be long."""
    for summary, findings in reports:
        if summary.findings:
            yield _ROW.format("FINDING", "STATUS", "URL")
        for finding in findings:
            action = f"  ({finding.action})" if finding.action else ""
            yield _ROW.format(finding.kind, finding.status or "-", finding.url + action)
            yield _ROW.format("", "", f"  {finding.detail}")
            if finding.kind == Finding.Kind.BROKEN_LINK:
                yield from (_ROW.format("", "", f"  on {url}") for url in finding.linked_from)
        yield describe(summary)


def as_json(reports: Iterable[Report]) -> Iterator[str]:
    """Yield one JSON object, with `findings` and `sites`."""
    summaries, comma = [], ""
    yield '{"findings": ['
    for summary, findings in reports:
        summaries.append(asdict(summary))
        for finding in findings:
            yield f"{comma}\n  {json.dumps(_values(finding))}"
            comma = ","
    yield f'\n], "sites": {json.dumps(summaries)}}}\n'


def as_csv(reports: Iterable[Report]) -> Iterator[str]:
    """Yield a header, and a row for each finding."""
    yield csv_text([_COLUMNS])
    for _, findings in reports:
        for finding in findings:
            values = _values(finding) | {"linked_from": " ".join(finding.linked_from)}
            yield csv_text([values.values()])
