"""Fixtures of rules that were written by hand, and dumps that meet a sitemap."""

import json

import pytest
from django.core.management import call_command

from django_xmlsitemap.models import StoredUrl
from tests.helpers import blog, crawl, edit, post
from tests.testapp.providers import Pages, Posts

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


@pytest.mark.django_db(transaction=True, reset_sequences=True)
@pytest.mark.parametrize("flags", [[], ["--natural-foreign", "--natural-primary"]])
@pytest.mark.parametrize("is_another_database", [False, True])
def test_a_dump_loads_over_a_sitemap_that_is_in_use(
    client, provide, configure, tmp_path, flags, is_another_database
):
    configure(MAX_URLS=2)
    provide(Posts)
    a, b, _ = map(post, "abc")
    crawl(client)
    provide(Pages, pages=["/about/"])
    StoredUrl.objects.create(site="default", path="/both/")
    dumped = crawl(client).paths
    file = str(tmp_path / "dump.json")
    call_command("dumpdata", "xmlsitemap", "testapp", *flags, output=file, verbosity=0)
    if is_another_database:
        call_command("flush", interactive=False, verbosity=0)
    else:
        edit(a, slug="renamed")
        b.delete()
    post("d", pk=99)
    for path in "/both/", "/typed/":
        StoredUrl.objects.get_or_create(site="default", path=path)
    crawl(client)
    call_command("loaddata", file, verbosity=0)
    assert crawl(client).paths == dumped | {"/typed/", *blog("d")}
