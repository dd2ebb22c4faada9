import json
from collections import Counter
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def rule_ids(applied_rules: str) -> set[str]:
    """Read release 0.1's JSON, or the `out@12 w@3` that is there after migrating backwards."""
    if applied_rules.startswith("{"):
        return {str(pk) for pk, _value in json.loads(applied_rules).values()}
    return {word.partition("@")[2] for word in applied_rules.split()}


def count(entries: Any) -> Counter[str]:
    has_problem = models.ExpressionWrapper(~models.Q(problem=""), models.BooleanField())
    groups = entries.values_list("state", "applied_rules", has_problem).annotate(models.Count("pk"))
    totals = Counter[str]()
    for state, applied_rules, is_faulty, number in groups.order_by():
        names = {state}
        if is_faulty and state != "elsewhere":
            names.add("faulty")
        if is_faulty and state == "listed":
            names.add("faulty listed")
        if state in ("listed", "excluded"):
            names |= rule_ids(applied_rules)
        totals.update(dict.fromkeys(names, number))
    return totals


def fill(apps: Any, schema_editor: Any) -> None:
    sections, entries, counts = (
        apps.get_model("xmlsitemap", name).objects.using(schema_editor.connection.alias)
        for name in ("Section", "Entry", "EntryCount")
    )
    for pk in sections.values_list("pk", flat=True):
        totals = count(entries.filter(section_id=pk)).items()
        rows = [counts.model(section_id=pk, name=name, total=total) for name, total in totals]
        counts.bulk_create(rows, batch_size=1000)


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0015_verified_crawlers"),
    ]

    operations = [
        migrations.CreateModel(
            name="EntryCount",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=20)),
                ("total", models.BigIntegerField()),
                (
                    "section",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="counts",
                        to="xmlsitemap.section",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("name", "section"), name="xmlsitemap_count_unique"
                    )
                ],
            },
        ),
        migrations.RunPython(fill, migrations.RunPython.noop, hints={"model_name": "entrycount"}),
    ]
