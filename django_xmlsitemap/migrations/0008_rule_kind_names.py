from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0007_held_removals"),
    ]

    operations = [
        migrations.AlterField(
            model_name="rule",
            name="kind",
            field=models.CharField(
                choices=[
                    ("page", "Page"),
                    ("path", "Path"),
                    ("term", "Tag or category"),
                    ("model", "Page type"),
                    ("provider", "Part of the sitemap"),
                ],
                db_index=True,
                max_length=8,
                verbose_name="applies to",
            ),
        ),
    ]
