from typing import Any
from zlib import crc32

from django.db import migrations, models


def rule_anchor(kind: str, target: str) -> tuple[int, int | None]:
    """Return the checksum of a target or of a pattern's longer fixed end, and that end's length."""
    text, length = target, None
    if kind == "path" and "*" in target:
        first, *_, last = target.split("*")
        text, length = (last, -len(last)) if len(last) > len(first) else (first, len(first))
    return crc32(text.encode("utf-8", "replace")), length


def fill(apps: Any, schema_editor: Any) -> None:
    rules = apps.get_model("xmlsitemap", "Rule").objects.using(schema_editor.connection.alias)
    stored = list(rules.all())
    for rule in stored:
        rule.anchor, rule.anchor_length = rule_anchor(rule.kind, rule.target)
    rules.bulk_update(stored, ["anchor", "anchor_length"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0004_deploys_and_backoff"),
    ]

    operations = [
        migrations.AddField(
            model_name="rule",
            name="anchor",
            field=models.BigIntegerField(
                db_default=0, db_index=True, editable=False, serialize=False
            ),
        ),
        migrations.AddField(
            model_name="rule",
            name="anchor_length",
            field=models.IntegerField(db_index=True, editable=False, null=True, serialize=False),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop, hints={"model_name": "rule"}),
    ]
