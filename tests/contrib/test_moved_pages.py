import pytest
from django.contrib.redirects.models import Redirect

from django_xmlsitemap import explain
from tests.helpers import SITE, edit, post, sync
from tests.testapp.providers import Posts

MOVED = "django_xmlsitemap.middleware.MovedPagesMiddleware"
DJANGOS = "django.contrib.redirects.middleware.RedirectFallbackMiddleware"


@pytest.mark.parametrize("order", [[MOVED, DJANGOS], [DJANGOS, MOVED]])
def test_an_entered_redirect_wins(client, settings, site, provide, order):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, *order]
    provide(Posts, location=lambda _, page: f"/x/{page.slug}/")
    page = post("a")
    sync()
    edit(page, slug="b")
    assert client.get("/x/a/")["Location"] == f"{SITE}/x/b/"
    Redirect.objects.create(site=site, old_path="/x/a/", new_path="/chosen/")
    assert client.get("/x/a/")["Location"] == "/chosen/"
    assert f"{SITE}/chosen/" in explain("/x/a/").reason
    Redirect.objects.update(new_path="")
    assert client.get("/x/a/").status_code == 410
