"""A row that `prepare()` drops is not public, and the rows after it are read as ever."""

import pytest

from django_xmlsitemap import set_rule
from tests.catalog.live.models import Story
from tests.catalog.live.project import at, stories, story
from tests.catalog.live.providers import Quickstart
from tests.helpers import command, crawl, edit, fetch

pytestmark = pytest.mark.django_db(transaction=True)


class WithoutNotes(Quickstart):
    def prepare(self, objects):
        return [obj for obj in objects if not obj.is_note]


@pytest.mark.parametrize(
    "dropped", [[5], [999], range(1000)], ids=["one", "the last of a batch", "a whole batch"]
)
def test_the_first_build_reads_on(project, client, dropped):
    project.deploy(WithoutNotes)
    stories(1100)
    Story.objects.filter(number__in=dropped).update(is_note=True)
    assert crawl(client).paths == at(*(f"s{n}" for n in range(1100) if n not in dropped))


def test_a_rule_reaches_the_rows_after_a_dropped_one(project, client):
    project.deploy(WithoutNotes)
    stories(1100)
    before = crawl(client)
    story(5).update(is_note=True)
    set_rule(model=Story, include=False)
    command("run")
    assert [fetch(client, file) for file in before.files] == [set(), set()]
    assert crawl(client).paths == set()


@pytest.mark.parametrize("saves", [True, False])
def test_a_listed_row_is_dropped_and_comes_back(project, client, saves):
    project.deploy(WithoutNotes)
    rows = stories(3)
    (file,) = crawl(client).files
    if saves:
        edit(rows[1], is_note=True)
    else:
        story(1).update(is_note=True)
    assert fetch(client, file) == at("s0", "s2")
    story(1).update(is_note=False)
    assert crawl(client).paths == at("s0", "s1", "s2")
