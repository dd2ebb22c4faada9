from django.conf import settings

from django_xmlsitemap import register
from tests.testapp import providers


@register
class Posts(providers.Posts):
    def prepare(self, objects):
        """Write a byte for each row, so that a test can count what all processes have read."""
        with (settings.DIRECTORY / "reads").open("ab") as file:
            file.write(b"." * len(objects))
        return objects
