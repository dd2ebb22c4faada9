from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from django_xmlsitemap.catalog.entries.counts import count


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
