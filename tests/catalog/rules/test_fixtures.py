"""Fixtures of rules that were written by hand."""

import json

import pytest
from django.core.management import call_command

from tests.helpers import blog, crawl, post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db


@pytest.fixture
def load(provide, tmp_path):
    provide(Posts)
    post("café")

    def load(**fields):
        file = tmp_path / "rules.json"
        file.write_text(json.dumps([{"model": "xmlsitemap.rule", "fields": fields}]))
        call_command("loaddata", file, verbosity=0)

    return load


@pytest.mark.parametrize(
    "target",
    [{"kind": "path", "target": "/blog/café*"}, {"kind": "model", "scope": "testapp.Post"}],
)
def test_values_are_read_as_people_write_them(load, client, target):
    load(**target, changefreq="Never")
    assert [url.changefreq for url in crawl(client).urls] == ["never"]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"changefreq": "often"}, "frequency"),
        ({"priority": 7}, "priority"),
        ({"kind": "x"}, "kind"),
    ],
)
def test_a_wrong_value_is_refused_by_name(load, client, wrong, words):
    with pytest.raises(ValueError, match=words):
        load(**{"kind": "path", "target": "/*", "include": False, **wrong})
    assert crawl(client).paths == blog("caf%C3%A9")
