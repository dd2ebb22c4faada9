"""Warnings about a provider that a sync finds: a sentence for each code, kept on the section.

To add one, put it in `Reader.warnings` while reading, or pass it to `note()`, and list its code in
docs/providers.md. A sync may be the work of many processes, so its findings gather in
`Section.job_warnings`. They replace `Section.warnings` when it ends.
"""

from collections.abc import Mapping

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.models import Section
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.providers import registry


def note(context: SectionContext, found: Mapping[str, str]) -> None:
    """Under the lock, add to the running sync's warnings. The first sentence for a code is kept."""
    known = context.section.job_warnings or {}
    if new := {code: xml.legal(text) for code, text in found.items() if code not in known}:
        context.save(job_warnings=known | new)


def shown(section: Section) -> list[str]:
    """Return the last sync's warnings, each with its code, except those that are silenced."""
    provider = registry.get(section.provider)
    silenced = provider.silenced_warnings if provider else ()
    found = section.warnings or {}
    return [
        f"{text} [{code}]"
        for code, text in sorted(found.items())
        if code not in silenced and code.partition(":")[0] not in silenced
    ]
