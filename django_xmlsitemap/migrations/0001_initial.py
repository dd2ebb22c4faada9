import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Audit",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("finished_at", models.DateTimeField()),
                ("origin", models.TextField(default="")),
                ("checked", models.IntegerField(default=0)),
                ("omitted", models.IntegerField(default=0)),
                ("notes", models.JSONField(default=list)),
                ("covered_at", models.DateTimeField(null=True)),
                ("covered_entry", models.BigIntegerField(default=0)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=40, unique=True)),
                ("holder", models.CharField(default="", max_length=32)),
                ("until", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("source", models.BigIntegerField(db_index=True)),
                ("target", models.BigIntegerField(db_index=True)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("page", "Page"),
                            ("path", "Path"),
                            ("term", "Term"),
                            ("model", "Page type"),
                            ("provider", "Provider"),
                        ],
                        db_index=True,
                        max_length=8,
                        verbose_name="applies to",
                    ),
                ),
                ("scope", models.CharField(blank=True, default="", max_length=255)),
                ("target", models.TextField(blank=True, default="")),
                (
                    "site",
                    models.CharField(blank=True, default="", max_length=255, verbose_name="site"),
                ),
                ("include", models.BooleanField(blank=True, null=True, verbose_name="include")),
                (
                    "changefreq",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("always", "always"),
                            ("hourly", "hourly"),
                            ("daily", "daily"),
                            ("weekly", "weekly"),
                            ("monthly", "monthly"),
                            ("yearly", "yearly"),
                            ("never", "never"),
                        ],
                        default="",
                        max_length=7,
                        verbose_name="frequency",
                    ),
                ),
                (
                    "priority",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="priority",
                    ),
                ),
                (
                    "identity",
                    models.CharField(editable=False, max_length=40, serialize=False, unique=True),
                ),
            ],
            options={
                "verbose_name": "sitemap rule",
                "verbose_name_plural": "sitemap rules",
                "abstract": False,
                "default_permissions": ("add", "change", "delete", "view"),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="SiteMap",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField(default=1)),
                ("rendered", models.BigIntegerField(default=0)),
                ("etag", models.CharField(default="", max_length=40)),
                ("modified_at", models.DateTimeField(null=True)),
                ("name", models.CharField(max_length=255, unique=True)),
                ("configuration", models.TextField(default="")),
                ("ready", models.BooleanField(default=False)),
                ("body", models.BinaryField(default=b"")),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("place", models.CharField(max_length=40)),
                ("site", models.CharField(max_length=255)),
                ("directory", models.TextField()),
                ("mark", models.CharField(default="", max_length=40)),
                ("stamp", models.CharField(default="", max_length=40)),
                ("exported_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [models.Index(fields=["place", "site"], name="xmlsitemap_export_of")],
            },
        ),
        migrations.CreateModel(
            name="Fetch",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("file", "File"), ("total", "Total"), ("latest", "Latest")],
                        max_length=6,
                    ),
                ),
                ("site", models.CharField(max_length=255)),
                ("day", models.DateField()),
                ("file", models.CharField(default="", max_length=150)),
                ("crawler", models.CharField(default="", max_length=50)),
                ("status", models.SmallIntegerField()),
                ("requests", models.BigIntegerField(default=1)),
                ("last_at", models.DateTimeField()),
                ("is_sample", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["site", "kind", "day"], name="xmlsitemap_fetch_site"),
                    models.Index(fields=["kind", "day"], name="xmlsitemap_fetch_age"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("robots", "Fault in robots.txt"),
                            ("not-found", "Not found"),
                            ("error", "Error"),
                            ("login", "Login wall"),
                            ("redirect", "Redirect"),
                            ("noindex", "Marked noindex"),
                            ("canonical", "Canonical elsewhere"),
                            ("blocked", "Blocked by robots.txt"),
                            ("duplicate", "Duplicate content"),
                            ("broken-link", "Broken link"),
                            ("missing", "Not in the sitemap"),
                        ],
                        max_length=11,
                        verbose_name="finding",
                    ),
                ),
                ("url", models.TextField(verbose_name="URL")),
                ("status", models.SmallIntegerField(null=True, verbose_name="status")),
                ("detail", models.TextField(default="", verbose_name="detail")),
                ("target", models.TextField(default="")),
                ("linked_from", models.JSONField(default=list)),
                ("action", models.CharField(default="", max_length=9)),
                (
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="xmlsitemap.audit",
                    ),
                ),
            ],
            options={
                "verbose_name": "audit finding",
                "verbose_name_plural": "audit findings",
                "abstract": False,
                "default_permissions": ("view",),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="PendingChange",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("provider", models.CharField(max_length=100)),
                ("site", models.CharField(default="", max_length=255)),
                ("via", models.TextField(default="")),
                ("key", models.TextField(default="")),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["provider", "site"], name="xmlsitemap_pending_for")
                ],
            },
        ),
        migrations.CreateModel(
            name="Section",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("provider", models.CharField(max_length=100)),
                ("active", models.BooleanField(default=True)),
                ("whole", models.BooleanField(default=False)),
                ("version", models.BigIntegerField(default=0)),
                ("doubt", models.BigIntegerField(default=0)),
                ("settled", models.BigIntegerField(default=0)),
                (
                    "job",
                    models.CharField(
                        choices=[("", "None"), ("sync", "Sync"), ("scan", "Scan")],
                        default="",
                        max_length=4,
                    ),
                ),
                ("job_doubt", models.BigIntegerField(default=0)),
                ("job_started_at", models.DateTimeField(null=True)),
                ("synced_at", models.DateTimeField(null=True)),
                ("scanned_at", models.DateTimeField(null=True)),
                ("last_ticket", models.BigIntegerField(default=0)),
                ("writing_ticket", models.BigIntegerField(default=0)),
                ("claimed_until", models.DateTimeField(null=True)),
                ("seconds_needed", models.FloatField(default=0)),
                ("last_file_number", models.BigIntegerField(default=0)),
                ("latest", models.JSONField(default=list)),
                ("error", models.TextField(default="")),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sections",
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
            name="NotifierState",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("notifier", models.CharField(max_length=100)),
                ("cursor", models.BigIntegerField(default=0)),
                ("waiting_since", models.DateTimeField(null=True)),
                ("changed_at", models.DateTimeField(null=True)),
                ("last_sent_at", models.DateTimeField(null=True)),
                ("retry_at", models.DateTimeField(null=True)),
                ("failures", models.IntegerField(default=0)),
                ("stopped", models.BooleanField(default=False)),
                ("problem", models.TextField(default="")),
                ("options", models.CharField(default="", max_length=64)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifier_states",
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
        migrations.AddField(
            model_name="audit",
            name="site",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="audit",
                to="xmlsitemap.sitemap",
            ),
        ),
        migrations.CreateModel(
            name="Dashboard",
            fields=[],
            options={
                "verbose_name": "dashboard",
                "verbose_name_plural": "dashboard",
                "permissions": (("send_notifications", "Can notify search engines now"),),
                "proxy": True,
                "default_permissions": ("view",),
                "indexes": [],
                "constraints": [],
            },
            bases=("xmlsitemap.sitemap",),
        ),
        migrations.CreateModel(
            name="SitemapFile",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("version", models.BigIntegerField(default=1)),
                ("rendered", models.BigIntegerField(default=0)),
                ("etag", models.CharField(default="", max_length=40)),
                ("modified_at", models.DateTimeField(null=True)),
                ("number", models.BigIntegerField()),
                ("is_news", models.BooleanField(default=False)),
                ("url_count", models.IntegerField(default=0)),
                ("byte_count", models.BigIntegerField(default=0)),
                ("lastmod", models.DateTimeField()),
                ("verified_at", models.DateTimeField(null=True)),
                ("settled", models.BigIntegerField(default=0)),
                ("has_links", models.BooleanField(default=False)),
                ("body", models.BinaryField(default=b"")),
                (
                    "section",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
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
        migrations.CreateModel(
            name="PublishedFile",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("lastmod", models.DateTimeField()),
                (
                    "state",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="xmlsitemap.notifierstate",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="xmlsitemap.sitemapfile",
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
            name="Entry",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("source_number", models.BigIntegerField()),
                ("url_hash", models.BigIntegerField(db_index=True)),
                ("source_key", models.TextField()),
                ("language", models.CharField(default="", max_length=35)),
                ("url_key", models.TextField(default="")),
                ("path", models.TextField(default="", verbose_name="URL")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("listed", "Listed"),
                            ("excluded", "Excluded by a rule"),
                            ("held", "Withdrawn by the audit"),
                            ("duplicate", "Duplicate"),
                            ("invalid", "Invalid URL"),
                            ("failed", "Error in the provider"),
                            ("elsewhere", "Belongs to another site"),
                            ("gone", "No longer public"),
                        ],
                        max_length=9,
                        verbose_name="state",
                    ),
                ),
                ("problem", models.TextField(default="", verbose_name="problem")),
                ("held", models.TextField(default="")),
                ("content_hash", models.CharField(default="", max_length=40)),
                ("test", models.BigIntegerField(default=0)),
                ("lastmod", models.CharField(default="", max_length=25)),
                (
                    "changed_at",
                    models.DateTimeField(verbose_name="last change"),
                ),
                ("change_count", models.IntegerField(default=0, verbose_name="changes")),
                ("counted_at", models.DateTimeField(null=True)),
                ("relisted_at", models.DateTimeField(null=True)),
                (
                    "changefreq",
                    models.CharField(default="", max_length=7, verbose_name="frequency"),
                ),
                ("priority", models.FloatField(null=True, verbose_name="priority")),
                ("own_changefreq", models.CharField(default="", max_length=7)),
                ("own_priority", models.FloatField(null=True)),
                ("ruling", models.TextField(default="")),
                ("review_at", models.DateTimeField(null=True)),
                ("extensions", models.TextField(default="")),
                ("size", models.IntegerField(default=0)),
                ("former_files", models.CharField(default="", max_length=140)),
                (
                    "section",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="entries",
                        to="xmlsitemap.section",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="entries",
                        to="xmlsitemap.sitemapfile",
                    ),
                ),
            ],
            options={
                "verbose_name": "sitemap entry",
                "verbose_name_plural": "sitemap entries",
                "abstract": False,
                "default_permissions": ("view",),
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="StoredUrl",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("set_name", models.CharField(default="extra", max_length=100, verbose_name="set")),
                ("site", models.CharField(max_length=255, verbose_name="site")),
                ("path", models.TextField(verbose_name="URL")),
                (
                    "lastmod",
                    models.CharField(
                        blank=True, default="", max_length=32, verbose_name="last modified"
                    ),
                ),
                (
                    "changefreq",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("always", "always"),
                            ("hourly", "hourly"),
                            ("daily", "daily"),
                            ("weekly", "weekly"),
                            ("monthly", "monthly"),
                            ("yearly", "yearly"),
                            ("never", "never"),
                        ],
                        default="",
                        max_length=7,
                        verbose_name="frequency",
                    ),
                ),
                (
                    "priority",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="priority",
                    ),
                ),
                ("identity", models.CharField(editable=False, max_length=40, unique=True)),
            ],
            options={
                "verbose_name": "extra URL",
                "verbose_name_plural": "extra URLs",
                "abstract": False,
                "default_permissions": ("add", "change", "delete", "view"),
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["set_name", "id"], name="xmlsitemap_stored_set"),
                    models.Index(fields=["site", "id"], name="xmlsitemap_stored_site"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Stretch",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("read", "Read"), ("find", "Find"), ("sweep", "Sweep")],
                        max_length=5,
                    ),
                ),
                ("after", models.JSONField(null=True)),
                ("until", models.JSONField(null=True)),
                ("steps", models.BigIntegerField(default=0)),
                (
                    "section",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stretches",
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
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("notifier", models.CharField(max_length=100)),
                ("at", models.DateTimeField(db_index=True)),
                ("url_count", models.IntegerField(default=0)),
                ("status", models.IntegerField(null=True)),
                ("succeeded", models.BooleanField(default=False)),
                ("answer", models.TextField(default="")),
                ("is_sample", models.BooleanField(default=False)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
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
            name="Subscription",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("key", models.CharField(max_length=64, unique=True)),
                ("topic", models.TextField()),
                ("callback", models.TextField()),
                ("secret", models.TextField(default="")),
                ("expires_at", models.DateTimeField()),
                ("failures", models.IntegerField(default=0)),
                ("retry_at", models.DateTimeField(null=True)),
                (
                    "file",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="xmlsitemap.sitemapfile",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subscriptions",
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
            name="Undelivered",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("url_hash", models.BigIntegerField()),
                ("change", models.BigIntegerField()),
                (
                    "subscription",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="undelivered",
                        to="xmlsitemap.subscription",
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
            name="Update",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("provider", models.CharField(max_length=100)),
                ("at", models.DateTimeField(db_index=True)),
                ("added", models.IntegerField(default=0)),
                ("changed", models.IntegerField(default=0)),
                ("removed", models.IntegerField(default=0)),
                ("is_import", models.BooleanField(default=False)),
                ("is_sample", models.BooleanField(default=False)),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="updates",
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
            name="UrlChange",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("path", models.TextField()),
                ("url_hash", models.BigIntegerField(db_index=True)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("removed", "Removed"),
                        ],
                        max_length=7,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="url_changes",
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
        migrations.AddConstraint(
            model_name="section",
            constraint=models.UniqueConstraint(
                fields=("site", "provider"), name="xmlsitemap_section_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="notifierstate",
            constraint=models.UniqueConstraint(
                fields=("site", "notifier"), name="xmlsitemap_notifier_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="sitemapfile",
            constraint=models.UniqueConstraint(
                fields=("section", "number"), name="xmlsitemap_file_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="publishedfile",
            constraint=models.UniqueConstraint(
                fields=("state", "file"), name="xmlsitemap_published_unique"
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["section", "source_number"], name="xmlsitemap_entry_source"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["section", "review_at"], name="xmlsitemap_entry_review"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["section", "lastmod"], name="xmlsitemap_entry_lastmod"),
        ),
        migrations.AddConstraint(
            model_name="undelivered",
            constraint=models.UniqueConstraint(
                fields=("subscription", "url_hash"), name="xmlsitemap_undelivered_unique"
            ),
        ),
        migrations.AddIndex(
            model_name="urlchange",
            index=models.Index(fields=["site", "id"], name="xmlsitemap_change_order"),
        ),
    ]
