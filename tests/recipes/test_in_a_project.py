import pytest
from django.test import TestCase

from django_xmlsitemap.testing import listed_urls
from tests.testapp.models import Post
from tests.testapp.providers import Posts


@pytest.fixture(autouse=True)
def _posts(provide):
    provide(Posts)


class SitemapTests(TestCase):
    def test_drafts_are_left_out(self):
        Post.objects.create(slug="roses", published=True)
        Post.objects.create(slug="draft", published=False)
        assert listed_urls() == ["https://site.example/blog/roses/"]
