from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0014_search_console"),
    ]

    operations = [
        migrations.CreateModel(
            name="AddressList",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("crawler", models.CharField(max_length=50, unique=True)),
                ("networks", models.TextField(default="")),
                ("fetched_at", models.DateTimeField(null=True)),
                ("url", models.TextField(default="")),
                ("error", models.TextField(default="")),
                ("due_at", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "base_manager_name": "objects",
            },
        ),
        migrations.AddField(
            model_name="fetch",
            name="verified",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AlterField(
            model_name="fetch",
            name="kind",
            field=models.CharField(
                choices=[
                    ("file", "File"),
                    ("total", "Total"),
                    ("latest", "Latest"),
                    ("proven", "Latest Verified"),
                ],
                max_length=6,
            ),
        ),
    ]
