from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0004_deploys_and_backoff"),
    ]

    operations = [
        migrations.AddField(
            model_name="section",
            name="warnings",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="section",
            name="job_warnings",
            field=models.JSONField(null=True),
        ),
    ]
