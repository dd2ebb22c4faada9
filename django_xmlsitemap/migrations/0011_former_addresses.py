import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0010_state_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="FormerAddress",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("path", models.TextField()),
                ("url_hash", models.BigIntegerField(db_index=True)),
                (
                    "moved_at",
                    models.DateTimeField(db_index=True, verbose_name="moved on"),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="xmlsitemap.entry",
                    ),
                ),
            ],
            options={
                "verbose_name": "former address",
                "verbose_name_plural": "former addresses",
                "abstract": False,
                "default_permissions": ("delete", "view"),
                "base_manager_name": "objects",
            },
        ),
    ]
