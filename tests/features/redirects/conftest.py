import pytest

MOVED = "django_xmlsitemap.middleware.MovedPagesMiddleware"


@pytest.fixture(autouse=True)
def redirecting(settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, MOVED]
    settings.ROOT_URLCONF = "tests.features.redirects.urls"
