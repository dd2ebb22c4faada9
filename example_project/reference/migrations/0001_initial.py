import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Platform",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Command",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source_id",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="The row's id in the CSV file, if any.",
                        null=True,
                        unique=True,
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        max_length=5,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z]{2}(?:_[A-Z]{2})?\\Z", "Use a code like en or pt_BR."
                            )
                        ],
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[^/\\x00-\\x1f]+\\Z", "Use no slash and no control character."
                            ),
                            django.core.validators.RegexValidator(
                                "\\A\\(dot(-dot)?\\)\\Z",
                                "This name is reserved.",
                                inverse_match=True,
                            ),
                        ],
                    ),
                ),
                (
                    "revision",
                    models.CharField(help_text="A hash of the page's text.", max_length=64),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "platform",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="commands",
                        to="reference.platform",
                    ),
                ),
            ],
            options={
                "ordering": ["name", "platform_id", "language"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("name", "platform", "language"), name="one_command"
                    )
                ],
            },
        ),
    ]
