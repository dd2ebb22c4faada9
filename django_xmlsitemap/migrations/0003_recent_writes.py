import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0002_plain_names"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="section",
            name="claimed_until",
        ),
        migrations.RemoveField(
            model_name="section",
            name="last_ticket",
        ),
        migrations.RemoveField(
            model_name="section",
            name="writing_ticket",
        ),
        migrations.CreateModel(
            name="RecentWrite",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField()),
                ("keys", models.JSONField()),
                (
                    "section",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="recent_writes",
                        to="xmlsitemap.section",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
    ]
