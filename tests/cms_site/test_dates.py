"""A date moves when visitors see a change, and a draft changes nothing."""

import pytest
from cms import api

from tests.cms_site.editing import admin_url, unversioned, versioned
from tests.helpers import sync


@pytest.fixture(autouse=True)
def _time_stands_apart(clock):
    """Start the clock before any page is made."""


def dates(visitor):
    return {url.path: url.modified for url in visitor.crawl().urls}


def moved(before, after):
    return {path for path in after if after[path] != before[path]}


def test_editing_one_language_moves_only_its_date(tree, editor, visitor, clock):
    before = dates(visitor)
    clock.advance(hours=2)
    editor.change(tree["docs"], "de", title="Handbuch")
    after = dates(visitor)
    assert moved(before, after) == {"/de/doku/"}
    assert after["/de/doku/"] > clock.ago(minutes=1)
    assert sync() == (0, 0, 0)


@versioned
def test_the_date_is_that_of_publishing(editor, visitor, clock):
    page = editor.add("about", publish=False)
    clock.advance(hours=2)
    editor.publish(page)
    clock.advance(hours=2)
    editor.change(page, title="Later", publish=False)
    assert clock.ago(minutes=121) < dates(visitor)["/en/about/"] < clock.ago(minutes=119)


@versioned
def test_drafts_change_nothing(tree, editor, visitor, clock):
    before = [(file.loc, file.modified, file.content) for file in visitor.crawl().files]
    clock.advance(hours=2)
    editor.add("new", tree["docs"], publish=False)
    editor.translate(tree["about"], "de", "ueber", publish=False)
    editor.change(tree["docs"], slug="manual", redirect="/en/about/", publish=False)
    api.add_plugin(
        editor.content(tree["docs"]).rescan_placeholders()["content"], "SpacerPlugin", "en"
    )
    visitor.check()
    assert sync() == (0, 0, 0)
    assert [(file.loc, file.modified, file.content) for file in visitor.crawl().files] == before


@unversioned
def test_adding_moving_and_deleting_plugins_move_the_date(tree, editor, visitor, clock):
    placeholder = editor.content(tree["about"]).rescan_placeholders()["content"]
    where = {"placeholder_id": placeholder.pk, "plugin_language": "en", "cms_path": "/en/about/"}

    def act(name, *args, data, **query):
        before = dates(visitor)
        clock.advance(hours=1)
        url = admin_url(f"cms_placeholder_{name}", *args)
        assert editor.client.post(url, data, query_params=where | query).status_code in (200, 302)
        after = dates(visitor)
        assert moved(before, after) == {"/en/about/"}, name
        assert after["/en/about/"] > clock.ago(minutes=1), name

    for position in (1, 2):
        act("add_plugin", data={}, plugin_type="SpacerPlugin", plugin_position=position)
    first, second = placeholder.get_plugins("en")
    act("move_plugin", data={"plugin_id": second.pk, "target_language": "en", "target_position": 1})
    act("delete_plugin", first.pk, data={"post": "yes"})
    assert sync() == (0, 0, 0)
