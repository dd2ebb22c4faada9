from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0005_rule_anchors"),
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
