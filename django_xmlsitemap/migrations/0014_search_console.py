import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0013_rule_noindex"),
    ]

    operations = [
        migrations.CreateModel(
            name="QueuedInspection",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("url_hash", models.BigIntegerField(unique=True)),
                ("path", models.TextField()),
                ("asked_at", models.DateTimeField()),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="queued_inspections",
                        to="xmlsitemap.sitemap",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="ReadBackState",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("started_at", models.DateTimeField()),
                ("read_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(default="")),
                ("is_refused", models.BooleanField(default=False)),
                ("failures", models.IntegerField(default=0)),
                ("retry_at", models.DateTimeField(null=True)),
                ("options", models.CharField(default="", max_length=64)),
                (
                    "site",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="read_back",
                        to="xmlsitemap.sitemap",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="SitemapReport",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("url", models.TextField()),
                ("is_index", models.BooleanField(default=False)),
                ("submitted_at", models.DateTimeField(null=True)),
                ("downloaded_at", models.DateTimeField(null=True)),
                ("is_pending", models.BooleanField(default=False)),
                ("errors", models.BigIntegerField(default=0)),
                ("warnings", models.BigIntegerField(default=0)),
                ("url_count", models.BigIntegerField(null=True)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sitemap_reports",
                        to="xmlsitemap.sitemap",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="SpentInspection",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("property_key", models.CharField(max_length=40)),
                ("site", models.CharField(max_length=255)),
                ("at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["property_key", "at"], name="xmlsitemap_spent_recent")
                ],
            },
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("provider", models.CharField(max_length=100)),
                ("url_hash", models.BigIntegerField(unique=True)),
                ("path", models.TextField()),
                ("inspected_at", models.DateTimeField()),
                ("tried_at", models.DateTimeField(null=True)),
                ("is_indexed", models.BooleanField(null=True)),
                ("verdict", models.CharField(default="", max_length=100)),
                ("coverage_state", models.CharField(default="", max_length=255)),
                ("page_fetch_state", models.CharField(default="", max_length=100)),
                ("indexing_state", models.CharField(default="", max_length=100)),
                ("robots_txt_state", models.CharField(default="", max_length=100)),
                ("last_crawled_at", models.DateTimeField(null=True)),
                ("google_canonical", models.TextField(default="")),
                ("user_canonical", models.TextField(default="")),
                ("result_link", models.TextField(default="")),
                ("sampled_at", models.DateTimeField(null=True)),
                ("sample_is_indexed", models.BooleanField(null=True)),
                ("change_at", models.DateTimeField(null=True)),
                ("change_crawled_at", models.DateTimeField(null=True)),
                ("misses", models.IntegerField(default=0)),
                ("recheck_at", models.DateTimeField(null=True)),
                ("is_demo", models.BooleanField(default=False)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="xmlsitemap.sitemap",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(
                        fields=["site", "provider", "sampled_at"], name="xmlsitemap_verdict_drawn"
                    ),
                    models.Index(fields=["site", "recheck_at"], name="xmlsitemap_verdict_recheck"),
                ],
            },
        ),
    ]
