from django_xmlsitemap import register
from tests.testapp import providers


@register
class Posts(providers.Posts):
    def prepare(self, objects):
        """With this hook no digest covers the provider, so every check reads its rows again."""
        return objects
