from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0017_smaller_entries"),
    ]

    operations = [
        migrations.AddField(
            model_name="queuedaudit",
            name="options",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="queuedaudit",
            name="progress",
            field=models.BinaryField(null=True),
        ),
    ]
