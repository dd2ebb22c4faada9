"""The adapter gives a sync nothing to warn of."""

from tests.helpers import command


def test_a_sync_warns_of_nothing(tree, editor, visitor):
    for number in range(10):
        editor.add(f"n{number}")
    assert "[" not in command("sync")
    assert {url.path for url in visitor.crawl().urls if url.priority == "1.0"} == {"/en/"}
