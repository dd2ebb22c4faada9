"""Renames only. The table of pending changes, which saves write to, is left as it is."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("xmlsitemap", "0001_initial")]

    operations = [
        migrations.RenameField("section", "whole", "is_built"),
        migrations.RenameField("section", "doubt", "resync_requested"),
        migrations.RenameField("section", "settled", "resync_completed"),
        migrations.RenameField("section", "job_doubt", "job_resync"),
        migrations.RenameField("section", "seconds_needed", "read_seconds"),
        migrations.RenameField("sitemap", "rendered", "rendered_version"),
        migrations.RenameField("sitemapfile", "rendered", "rendered_version"),
        migrations.RenameField("sitemapfile", "settled", "resync_completed"),
        migrations.RenameField("entry", "test", "fingerprint_version"),
        migrations.RenameField("entry", "ruling", "applied_rules"),
        migrations.RenameField("entry", "held", "audit_reason"),
        migrations.RenameModel("Stretch", "KeyRange"),
        migrations.AlterField(
            "keyrange",
            "section",
            models.ForeignKey("xmlsitemap.section", models.CASCADE, related_name="key_ranges"),
        ),
    ]
