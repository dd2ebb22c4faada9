"""Warnings about a provider that a sync finds: a sentence for each code, kept on the section.

To add one, put it in `Reader.warnings` while reading, or pass it to `note()`, and list its code in
docs/providers.md. A sync may be the work of many processes, so its findings gather in
`Section.job_warnings`. They replace `Section.warnings` when it ends.
"""

from collections.abc import Mapping

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs import shared_rows
from django_xmlsitemap.models import Section
from django_xmlsitemap.protocol import xml
from django_xmlsitemap.providers import registry

# Stands for the subjects in a sentence. No stored text has this character.
_SUBJECTS = "\0"


def note(context: SectionContext, found: Mapping[str, str]) -> None:
    """Under the lock, add to the running sync's warnings. The first sentence for a code is kept."""
    known = context.section.job_warnings or {}
    if new := {code: xml.legal(text) for code, text in found.items() if code not in known}:
        context.save(job_warnings=known | new)


def shown(section: Section) -> list[str]:
    """Return the last sync's warnings, each with its codes, except those that are silenced.

    Those that differ only in their subject, such as the model in "unwatched:shop.Brand", are one.
    """
    provider = registry.get(section.provider)
    silenced = provider.silenced_warnings if provider else ()
    groups: dict[str, dict[str, str]] = {}
    found = (section.warnings or {}) | shared_rows.warnings(section)
    for code, text in sorted(found.items()):
        kind, _, subject = code.partition(":")
        if code not in silenced and kind not in silenced:
            sentence = text.replace(subject, _SUBJECTS, 1) if subject else text
            groups.setdefault(sentence, {})[code] = subject
    return [
        f"{sentence.replace(_SUBJECTS, ', '.join(subjects.values()))} [{', '.join(subjects)}]"
        for sentence, subjects in groups.items()
    ]
