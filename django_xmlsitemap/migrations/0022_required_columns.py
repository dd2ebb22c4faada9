from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("xmlsitemap", "0021_convert_old_data")]

    operations = [
        migrations.AlterField("finding", "checked_at", models.DateTimeField()),
        migrations.AlterField("subscription", "base", models.TextField()),
        migrations.AlterField("urlchange", "base", models.TextField()),
    ]
