from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0011_former_addresses"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="title",
            field=models.TextField(null=True),
        ),
    ]
