"""A project that keeps the sitemap's tables in a database of their own."""

import pytest

from django_xmlsitemap.contrib.wagtail import views
from django_xmlsitemap.models import Rule


class Router:
    def db_for_write(self, model, **hints):
        return "other" if model._meta.app_label == "xmlsitemap" else None

    db_for_read = db_for_write


@pytest.mark.django_db(databases=["default", "other"])
def test_settings_are_saved_whole_or_not_at_all(press, admin_client, settings, monkeypatch):
    settings.DATABASE_ROUTERS = [Router()]
    url, data = f"/cms/xmlsitemap/pages/{press.story.pk}/", {"sitemap_priority": "0.3"}
    with monkeypatch.context() as patch:
        patch.setattr(views, "log", lambda *args, **kwargs: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            admin_client.post(url, data)
    assert not Rule.objects.exists()
    admin_client.post(url, data)
    assert Rule.objects.using("other").get().priority == 0.3
