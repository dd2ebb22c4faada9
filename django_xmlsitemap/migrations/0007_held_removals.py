import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def note_where_the_sites_are(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    maps = apps.get_model("xmlsitemap", "SiteMap").objects.using(alias).exclude(configuration="")
    for pk, configuration in list(maps.values_list("pk", "configuration")):
        base = json.loads(configuration)["read"][0].partition("://")[2]
        for name in ("UrlChange", "Subscription"):
            rows = apps.get_model("xmlsitemap", name).objects.using(alias)
            rows.filter(site_id=pk).update(base=base)


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0006_sync_warnings"),
    ]

    operations = [
        migrations.AddField(
            model_name="subscription",
            name="base",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="urlchange",
            name="base",
            field=models.TextField(null=True),
        ),
        migrations.CreateModel(
            name="Removal",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("url_hash", models.BigIntegerField(db_index=True)),
                ("path", models.TextField()),
                ("base", models.TextField()),
                ("at", models.DateTimeField()),
                ("is_held", models.BooleanField(default=False)),
                ("announce_return", models.BooleanField(default=False)),
                (
                    "section",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="xmlsitemap.section",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(
                        fields=["section", "is_held", "at"], name="xmlsitemap_removal_recent"
                    )
                ],
            },
        ),
        migrations.RunPython(note_where_the_sites_are, migrations.RunPython.noop),
    ]
