from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0012_entry_titles"),
    ]

    operations = [
        migrations.AddField(
            model_name="rule",
            name="noindex",
            field=models.BooleanField(
                db_default=False,
                db_index=True,
                default=False,
                verbose_name="hidden from search engines",
            ),
        ),
    ]
