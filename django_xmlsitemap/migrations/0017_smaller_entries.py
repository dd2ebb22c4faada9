from typing import Any

from django.db import migrations, models
from django.db.models.functions import Coalesce


def fill(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("xmlsitemap", "Entry").objects.filter(file=models.OuterRef("pk"))
    newest = entries.values("file").annotate(at=models.Max("lastmod")).values("at")
    files = apps.get_model("xmlsitemap", "SitemapFile").objects
    files.using(schema_editor.connection.alias).update(
        newest_lastmod=Coalesce(models.Subquery(newest), models.Value(""))
    )


def order_columns(apps: Any, schema_editor: Any) -> None:
    """Put the short columns of an empty table last, which makes its rows a tenth smaller.

    PostgreSQL pads what comes before each column of eight bytes. A filled table is left as it is,
    since a deploy would have to wait for a copy. Removing its indexes has already locked it.
    """
    database, entry = schema_editor.connection, apps.get_model("xmlsitemap", "Entry")
    if database.vendor == "postgresql" and not entry.objects.using(database.alias).exists():
        for kind in ("IntegerField", "CharField", "TextField"):
            for field in entry._meta.concrete_fields:
                if field.get_internal_type() == kind:
                    schema_editor.remove_field(entry, field)
                    schema_editor.add_field(entry, field)


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0016_entry_counts"),
    ]

    operations = [
        migrations.RemoveIndex(model_name="entry", name="xmlsitemap_entry_review"),
        migrations.RemoveIndex(model_name="entry", name="xmlsitemap_entry_lastmod"),
        migrations.RunPython(
            order_columns, migrations.RunPython.noop, hints={"model_name": "entry"}
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("review_at__isnull", False)),
                fields=["section", "review_at"],
                name="xmlsitemap_entry_due",
            ),
        ),
        migrations.AddField(
            model_name="sitemapfile",
            name="key_runs",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="sitemapfile",
            name="newest_lastmod",
            field=models.CharField(default="", max_length=25),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop, hints={"model_name": "sitemapfile"}),
    ]
