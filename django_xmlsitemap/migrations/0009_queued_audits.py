from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0008_rule_kind_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="QueuedAudit",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("site", models.CharField(max_length=255, unique=True)),
                ("discover", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.AddField(
            model_name="audit",
            name="listed_checked",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="audit",
            name="listed_failed",
            field=models.IntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="finding",
            name="checked_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="finding",
            name="is_queued",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="finding",
            name="kind",
            field=models.CharField(
                choices=[
                    ("robots", "Fault in robots.txt"),
                    ("not-found", "Not found"),
                    ("error", "Error"),
                    ("login", "Needs a login"),
                    ("redirect", "Redirect"),
                    ("noindex", "Hidden from search"),
                    ("canonical", "Points to another page"),
                    ("blocked", "Blocked by robots.txt"),
                    ("duplicate", "Duplicate content"),
                    ("broken-link", "Broken link"),
                    ("missing", "Not in the sitemap"),
                ],
                max_length=11,
                verbose_name="finding",
            ),
        ),
    ]
