"""The tests' handle on the site in `project`, and on its processes."""

import json
import os
import signal
import sys
from multiprocessing.connection import Client
from secrets import token_hex

import pytest

from tests.background.processes import ROOT, Deployment, is_listening
from tests.faults.browser import PATIENCE, Browser
from tests.helpers import crawl
from tests.ports import free_port

LONG = os.environ.get("XMLSITEMAP_FAULTS") == "long"
SEED = int(os.environ.get("XMLSITEMAP_FAULTS_SEED", "1"))
DEFAULTS = {
    "connection": {"CONN_MAX_AGE": None},
    "engine": None,
    "max_urls": 100,
    # So long that no request runs out of time on a slow machine.
    "budget": 100,
    "verify_after": 86_400,
}
KILLED = "killed"


class Actor:
    """A forked process that runs one function of `project`."""

    def __init__(self, connection, name, arguments, log):
        self.connection, self.log = connection, log
        log.touch()
        self.pid = connection.recv()
        connection.send((name, arguments, str(log)))

    @property
    def output(self):
        return self.log.read_text()

    @property
    def done(self):
        return self.connection.poll()

    def result(self, seconds=PATIENCE):
        """Wait for the end, and return what the function did, or KILLED. Raise if it raised."""
        assert self.connection.poll(seconds), f"{self.log.name} is stuck.\n{self.output[-3000:]}"
        try:
            succeeded, value = self.connection.recv()
        except EOFError:
            return KILLED
        if not succeeded:
            raise AssertionError(f"{self.log.name} failed.\n{value}")
        return value

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        assert self.result() == KILLED


class Site(Deployment):
    """Every actor is in the launcher's process group, and ends with it."""

    def __init__(self, directory, stack):
        super().__init__("", directory, stack)
        self.env["DJANGO_SETTINGS_MODULE"] = "tests.faults.project.settings"
        self.browser = Browser(self.web_port)
        self.port, self.key, self.launcher = None, token_hex(), None
        for name in ("journal", "responses"):
            (directory / name).touch()

    def launch(self, databases, **settings):
        """Start Django with these settings, in place of any processes with others."""
        if self.launcher:
            self.launcher.kill()
        self.database_url, self.port = databases["default"], free_port()
        given = {"directory": str(self.directory), "databases": databases, "key": self.key}
        self.env["FAULTS"] = json.dumps(DEFAULTS | given | settings)
        command = [sys.executable, "-m", "tests.faults.project.launcher", str(self.port)]
        self.launcher = self._start("launcher", *command, cwd=ROOT)
        self.wait_until(lambda: "Listening." in self.launcher.output)

    def start(self, name, **arguments):
        connection = Client(("127.0.0.1", self.port), authkey=self.key.encode())
        log = self.directory / f"{len(self.processes)}-{name}.log"
        self.processes.append(Actor(self.stack.enter_context(connection), name, arguments, log))
        return self.processes[-1]

    def call(self, name, **arguments):
        return self.start(f"actors.{name}", **arguments).result()

    def fill(self, posts, prefix="p"):
        self.call("set_up", posts=posts, prefix=prefix)

    def command(self, name, *args):
        return self.call("command", line=[f"xmlsitemap_{name}", *args])

    def start_web(self, **options):
        server = self.start("actors.web", port=self.web_port, **options)
        self.wait_until(lambda: server.done or is_listening(self.web_port))
        if server.done:
            pytest.fail(f"The server ended: {server.result()}\n{server.output}")
        return server

    def start_worker(self, **options):
        worker = self.start("actors.worker", **options)
        self.wait_until(lambda: " ready." in worker.output)
        return worker

    def wait_until(self, condition, seconds=PATIENCE):
        super().wait_until(condition, seconds)

    def wait_for_pause(self):
        self.wait_until((self.directory / "paused").exists)

    def say(self, word):
        """Tell the actors to "stop", or one that has paused to "go on"."""
        (self.directory / word).touch()

    def public(self):
        return self.call("public")

    def served(self):
        """The paths of a whole crawl, which must be valid."""
        return crawl(self.browser).paths

    def stored(self):
        """The listed paths, without the catching up that a request would do."""
        miscounted = self.sql(
            "SELECT number FROM xmlsitemap_sitemapfile f"
            " WHERE url_count <> (SELECT count(*) FROM xmlsitemap_entry WHERE file_id = f.id)"
        )
        assert not miscounted
        rows = self.sql("SELECT path FROM xmlsitemap_entry WHERE state = 'listed'")
        assert len(rows) == len(set(rows))
        return {path for (path,) in rows}

    def make_sync_due(self):
        self.sql("UPDATE xmlsitemap_section SET synced_at = synced_at - interval '2 days'")

    def let_leases_lapse(self):
        """Stand in for the ten minutes that outlast any lease of a dead process."""
        self.sql("UPDATE xmlsitemap_lease SET until = until - interval '10 minutes'")
