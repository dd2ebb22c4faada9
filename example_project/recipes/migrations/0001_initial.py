from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Recipe",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title_en", models.CharField(max_length=200, verbose_name="English title")),
                ("method_en", models.TextField(verbose_name="English method")),
                (
                    "title_de",
                    models.CharField(
                        blank=True,
                        help_text="Without it there is no German page.",
                        max_length=200,
                        verbose_name="German title",
                    ),
                ),
                ("method_de", models.TextField(blank=True, verbose_name="German method")),
                ("slug", models.SlugField(unique=True)),
                (
                    "picture",
                    models.CharField(
                        choices=[("soup", "Soup"), ("tart", "Tart"), ("jam", "Jam")], max_length=20
                    ),
                ),
                ("published", models.BooleanField(default=False)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["slug"],
            },
        ),
    ]
