"""Converts what release 0.1 stored and 0.2 left as it was. It moves no date and queues no news.

It is not one transaction, so that saves on SQLite need not wait for all entries. Each step can be
repeated, so after an interruption `migrate` is simply run again.
"""

import json
from datetime import timedelta
from hashlib import sha1
from typing import Any
from zlib import crc32

from django.db import migrations, transaction
from django.db.models import BigIntegerField, Case, F, Max, Min, OuterRef, Q, Subquery, Value, When
from django.db.models.functions import Left, Length
from django.db.models.lookups import GreaterThan
from django.utils import timezone

HASH_LENGTH = 12
HAS_LONG_HASH = Q(GreaterThan(Length("content_hash"), HASH_LENGTH))
# A `fingerprint_version` that no provider has, so that the entry's hash is replaced in silence.
UNKNOWN_TEST = 1
# The ids that one statement covers, and the values that it lists.
IDS, VALUES = 10_000, 200


def table(apps: Any, schema_editor: Any, name: str) -> Any:
    return apps.get_model("xmlsitemap", name).objects.using(schema_editor.connection.alias)


def spell(applied_rules: str) -> str:
    """Turn `{"changefreq": [3, "weekly"], "include": [12, false]}` into `out@12 w@3`."""
    decisions = json.loads(applied_rules)
    words: dict[str, Any] = {
        "include": lambda value: "in" if value else "out",
        "changefreq": lambda value: value[0],
        "priority": float,
    }
    return " ".join(
        f"{word(decisions[name][1])}@{decisions[name][0]}"
        for name, word in words.items()
        if name in decisions
    )


def date_tests(apps: Any) -> list[int]:
    """Return the `fingerprint_version` of plain providers, and of a test by any date column."""
    fields = (field for model in apps.get_models() for field in model._meta.fields)
    names = {field.name for field in fields if "Date" in field.get_internal_type()}
    return [crc32(repr(parts).encode()) for parts in [[], *(["date", name] for name in names)]]


def convert_entries(apps: Any, schema_editor: Any) -> None:
    """Shorten the hashes and spell the rules anew, writing each entry once.

    The hash of a date is only cut. That of content was taken of the exact text, and is now taken
    of tidied text, so it may differ for a page that has not changed. It is marked as not to be
    compared, unless a save of its row is waiting: then a difference is most likely that edit.
    """
    entries = table(apps, schema_editor, "Entry")
    saved = table(apps, schema_editor, "PendingChange").filter(via="")
    waiting: dict[str, set[str]] = {}
    for provider, key in saved.values_list("provider", "key"):
        waiting.setdefault(provider, set()).add(key)
    for provider, keys in waiting.items():
        # `source_key` has no index, so it is quicker to read them all than to ask for each.
        long = entries.filter(HAS_LONG_HASH, section__provider=provider)
        ids, rows = [], long.order_by("pk").values_list("pk", "source_key")
        batch = list(rows[:IDS])
        while batch:
            ids += [pk for pk, key in batch if key in keys]
            batch = list(rows.filter(pk__gt=batch[-1][0])[:IDS])
        for at in range(0, len(ids), VALUES):
            edited = entries.filter(pk__in=ids[at : at + VALUES])
            edited.update(content_hash=Left("content_hash", HASH_LENGTH))

    is_of_content = HAS_LONG_HASH & ~Q(fingerprint_version__in=date_tests(apps))
    version = F("fingerprint_version")
    # In this order, since MySQL lets an assignment see those before it.
    hashes = {
        "fingerprint_version": Case(
            When(is_of_content, then=UNKNOWN_TEST), default=version, output_field=BigIntegerField()
        ),
        "content_hash": Left("content_hash", HASH_LENGTH),
    }
    is_json = Q(applied_rules__startswith="{")
    bounds = entries.filter(HAS_LONG_HASH | is_json).aggregate(first=Min("pk"), last=Max("pk"))
    for start in range(bounds["first"], bounds["last"] + 1, IDS) if bounds["first"] else ():
        batch = entries.filter(pk__gte=start, pk__lt=start + IDS)
        texts = list(batch.filter(is_json).values_list("applied_rules", flat=True).distinct())
        for at in range(0, len(texts), VALUES):
            some = texts[at : at + VALUES]
            spelt = Case(*(When(applied_rules=text, then=Value(spell(text))) for text in some))
            batch.filter(applied_rules__in=some).update(applied_rules=spelt, **hashes)
        batch.filter(HAS_LONG_HASH).update(**hashes)


def rename_news_files(apps: Any, schema_editor: Any) -> None:
    """Give each numbered news file one of the lasting names, or delete it if it is empty."""
    files, maps = (table(apps, schema_editor, name) for name in ("SitemapFile", "SiteMap"))
    numbered = files.filter(is_news=True, number__gt=0).order_by("number")
    for pk, section, site, urls in numbered.values_list(
        "pk", "section", "section__site", "url_count"
    ):
        with transaction.atomic(using=files.db):
            # The address that they subscribed to is no more.
            table(apps, schema_editor, "Subscription").filter(file_id=pk).delete()
            if urls:
                lowest = files.filter(section_id=section).aggregate(n=Min("number"))["n"]
                files.filter(pk=pk).update(number=min(lowest - 1, 0), version=F("version") + 1)
            else:
                table(apps, schema_editor, "PublishedFile").filter(file_id=pk).delete()
                files.filter(pk=pk).delete()
            maps.filter(pk=site).update(version=F("version") + 1)


def fill_gaps(apps: Any, schema_editor: Any) -> None:
    """Store the values that 0.1 did not know of."""

    def rows(name: str) -> Any:
        return table(apps, schema_editor, name)

    for pk, stored in rows("SiteMap").values_list("pk", "configuration"):
        configuration = json.loads(stored or "{}")
        base = configuration["read"][0].partition("://")[2] if configuration else ""
        for name in ("UrlChange", "Subscription"):
            rows(name).filter(site_id=pk, base=None).update(base=base)
        if configuration and "homes" not in configuration:
            # No site has this outline, so its home pages are given their priority.
            stated = json.dumps(configuration | {"homes": [""]})
            rows("SiteMap").filter(pk=pk).update(configuration=stated)
    finished = rows("Audit").filter(pk=OuterRef("audit_id")).values("finished_at")
    rows("Finding").filter(checked_at=None).update(checked_at=Subquery(finished))
    # 0.1 emptied the section of a missing provider at once, so its day of grace is over.
    left_out = rows("Section").filter(active=False, is_built=True, deactivated_at=None)
    left_out.update(deactivated_at=timezone.now() - timedelta(days=2))
    # A server of 0.1 may have lifted an exclusion without knowing that it hid pages too.
    rows("Rule").filter(noindex=True).exclude(include=False).update(noindex=False)


def watch_audit_queue(apps: Any, schema_editor: Any) -> None:
    """Background work looks at the queue only while this mark lasts."""
    if table(apps, schema_editor, "QueuedAudit").exists():
        name = sha1(b"audit queue", usedforsecurity=False).hexdigest()
        until = {"until": timezone.now() + timedelta(days=30)}
        table(apps, schema_editor, "Lease").update_or_create(name=name, defaults=until)


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("xmlsitemap", "0020_tied_sites")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop, hints={"model_name": model})
        for step, model in (
            (convert_entries, "entry"),
            (rename_news_files, "sitemapfile"),
            (fill_gaps, "sitemap"),
            (watch_audit_queue, "lease"),
        )
    ]
