"""Entries keep their rows' digests. They get them from the sync that any deploy starts."""

from typing import Any

from django.db import migrations, models


def convert(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    sections = apps.get_model("xmlsitemap", "Section").objects.using(alias)
    # The whole sync's time is the most that reading can have taken.
    sections.update(batch_seconds=models.F("read_seconds"))
    for pk, *both in sections.values_list("pk", "warnings", "job_warnings"):
        gone = ("code-version", "unreported-changes")
        kept = {
            name: {code: text for code, text in found.items() if code not in gone}
            for name, found in zip(("warnings", "job_warnings"), both, strict=True)
            if found
        }
        if kept:
            sections.filter(pk=pk).update(**kept)
    apps.get_model("xmlsitemap", "SitemapFile").objects.using(alias).update(verified_at=None)
    ranges = apps.get_model("xmlsitemap", "KeyRange").objects.using(alias)
    ranges.filter(kind="find").update(kind="read")


class Migration(migrations.Migration):
    dependencies = [("xmlsitemap", "0018_audits_in_parts")]

    operations = [
        migrations.RemoveField("sitemapfile", "key_runs"),
        migrations.AddField("entry", "digest", models.BigIntegerField(null=True)),
        migrations.AddField("entry", "is_covered", models.BooleanField(null=True)),
        migrations.AddField("section", "batch_seconds", models.FloatField(db_default=0, default=0)),
        migrations.AddField("section", "max_urls", models.IntegerField(null=True)),
        migrations.AlterField(
            "keyrange",
            "kind",
            models.CharField(choices=[("read", "Read"), ("sweep", "Sweep")], max_length=5),
        ),
        migrations.RunPython(convert, migrations.RunPython.noop, hints={"model_name": "section"}),
    ]
