"""SQLite has one writer, so a sync must leave the editors their turn."""

import os

import pytest

from tests.faults.site import LONG, SEED

pytestmark = [
    pytest.mark.skipif(bool(os.environ.get("DATABASE_URL")), reason="Runs on SQLite."),
    pytest.mark.slow,
]


def test_no_save_fails_during_back_to_back_syncs(site, tmp_path):
    # With the driver's own timeout, of five seconds.
    site.launch({"default": f"sqlite:///{tmp_path}/site.sqlite3"}, max_urls=1_000)
    site.fill(4_000)
    editors = [site.start("busy.saver", seed=SEED + n) for n in range(2)]
    times = 100 if LONG else 3
    printed = site.start("busy.syncer", times=times).result(60 * times)
    site.say("stop")
    assert all(editor.result() > times for editor in editors)
    assert not any(" 0 changed" in line for line in printed[1:])
    assert site.call("crawled") == site.public()
