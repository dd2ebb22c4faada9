"""A PostgreSQL server of a test's own, which it may crash."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.background.processes import require
from tests.faults.browser import PATIENCE
from tests.ports import free_port

# PostgreSQL refuses to run as root.
USER = "postgres" if os.geteuid() == 0 else None


class Cluster:
    def __init__(self, site, programs, directory):
        self.site, self.programs, self.directory = site, programs, directory
        self.port, self.server = str(free_port()), None
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def run(self, program, *args):
        command = [self.programs / program, *args]
        return subprocess.run(
            command, user=USER, cwd=self.directory, capture_output=True, text=True, check=False
        )

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-c", "fsync=off"]
        self.server = self.site._start(
            "postgres", self.programs / "postgres", *options, user=USER, cwd=self.directory
        )
        probe = ["pg_isready", "-h", "127.0.0.1", "-p", self.port, "-U", "postgres"]
        self.site.wait_until(lambda: self.run(*probe).returncode == 0)

    def crash(self):
        """End it with no checkpoint, so that it must recover from its log."""
        self.server.popen.send_signal(signal.SIGQUIT)
        self.server.popen.wait(PATIENCE)


@contextmanager
def own_cluster(site):
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    require({"PostgreSQL's initdb": found[-1]})
    # Not in tmp_path, which another user cannot enter.
    with TemporaryDirectory() as directory:
        if USER:
            shutil.chown(directory, USER)
        cluster = Cluster(site, Path(found[-1]).parent, directory)
        made = cluster.run("initdb", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N")
        assert made.returncode == 0, made.stderr
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash()
