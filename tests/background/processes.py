"""The example project as real processes: PostgreSQL, Redis, a worker, beat and a web server.

Import the `deployment` fixture into a conftest.py to use it.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

import django_xmlsitemap
from tests.ports import free_port
from tests.stopwatch import PATIENCE

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "example_project"
# Children import the same copy of the package as the tests do, installed or not.
PYTHONPATH = os.pathsep.join([str(Path(django_xmlsitemap.__file__).parents[1]), str(ROOT)])


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def python(*args, env, cwd=ROOT):
    """Run Python to its end, which must be a success, and return what it printed."""
    env = {**os.environ, "PYTHONPATH": PYTHONPATH, **env}
    done = subprocess.run(
        [sys.executable, *args],
        env=env,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sql(url, statement, *params):
    """Run one statement, which commits at once, and return its rows if it has any."""
    driver = import_module("psycopg" if find_spec("psycopg") else "psycopg2")
    with closing(driver.connect(url)) as connection:
        connection.autocommit = True
        with connection.cursor() as cursor:
            cursor.execute(statement, params or None)
            return cursor.fetchall() if cursor.description else None


class Process:
    """A server in a process group of its own, with its output in a file."""

    def __init__(self, command, log, env, cwd=EXAMPLE, **options):
        self.log = log
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                command,
                env=env,
                cwd=cwd,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )

    @property
    def output(self):
        return self.log.read_text()

    def kill(self):
        """End it and its children at once, as a power cut would."""
        if self.popen.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()


class Deployment:
    """Each `start_` method returns a `Process`, and may be called again after a kill."""

    def __init__(self, database_url, directory, stack):
        self.database_url, self.directory, self.stack = database_url, directory, stack
        self.processes = []
        self.redis_port, self.web_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.web_port}"
        self.env = {
            "CELERY_BROKER_URL": f"redis://127.0.0.1:{self.redis_port}/0",
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": "example.settings",
            "PORT": str(self.web_port),
            "PYTHONPATH": PYTHONPATH,
            "PYTHONUNBUFFERED": "1",
        }

    def manage(self, *args):
        return python("manage.py", *args, env=self.env, cwd=EXAMPLE)

    def shell(self, code):
        """Run code with the example's models imported, and return what it printed."""
        return self.manage("shell", "--verbosity=0", "--command", code)

    def sql(self, statement, *params):
        return sql(self.database_url, statement, *params)

    def wait_until(self, condition, seconds=PATIENCE):
        """Poll until the condition holds, or fail with the end of every log."""
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                logs = (f"{p.log.name}:\n{p.output[-3000:]}" for p in self.processes)
                pytest.fail("\n".join([f"Still waiting after {seconds} seconds.", *logs]))
            time.sleep(0.1)

    def start_redis(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.redis_port), "--save", ""]
        process = self._start("redis", "redis-server", *options, "--dir", self.directory)
        self.wait_until(lambda: is_listening(self.redis_port))
        return process

    def start_worker(self, concurrency=2):
        options = [f"--concurrency={concurrency}", f"--hostname=worker{len(self.processes)}"]
        return self._celery("worker", *options, "--without-mingle", "--without-gossip")

    def start_beat(self):
        return self._celery("beat")

    def start_web(self):
        command = ["manage.py", "runserver", "--noreload", f"127.0.0.1:{self.web_port}"]
        process = self._start("web", sys.executable, *command)
        self.wait_until(lambda: is_listening(self.web_port))
        return process

    def _celery(self, name, *options):
        command = ["-m", "celery", "-A", "example", name, "--loglevel=INFO", *options]
        return self._start(name, sys.executable, *command)

    def _start(self, name, *command, **options):
        log = self.directory / f"{len(self.processes)}-{name}.log"
        process = Process(command, log, {**os.environ, **self.env}, **options)
        self.stack.callback(process.kill)
        self.processes.append(process)
        return process


def require(needs):
    """Skip the test unless all of these are present, or fail it where it must not be skipped."""
    if missing := [name for name, present in needs.items() if not present]:
        give_up = pytest.fail if os.environ.get("XMLSITEMAP_REQUIRE_CELERY") else pytest.skip
        give_up(f"Needs {' and '.join(missing)}.")


@contextmanager
def new_database(server, template="template1"):
    """Yield the URL of a new database on a PostgreSQL server, and drop it afterwards."""
    name = f"test_xmlsitemap_{uuid4().hex}"
    # As for Django's own test databases, the one that the URL names need not exist.
    admin, own = (urlsplit(server)._replace(path=f"/{n}").geturl() for n in ("postgres", name))
    sql(admin, f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield own
    finally:
        sql(admin, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def deployment(tmp_path):
    """The example on a new, migrated PostgreSQL database, with no process started yet."""
    server = os.environ.get("DATABASE_URL", "")
    require(
        {
            "a PostgreSQL DATABASE_URL": server.startswith("postgres"),
            "redis-server": shutil.which("redis-server"),
            "django-celery-beat": find_spec("django_celery_beat"),
        }
    )
    with ExitStack() as stack:
        deployed = Deployment(stack.enter_context(new_database(server)), tmp_path, stack)
        deployed.manage("migrate")
        yield deployed
