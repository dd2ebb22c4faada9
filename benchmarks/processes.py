"""Runs a server for the length of a scenario."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


@contextmanager
def running(*command: str, pass_fds: Sequence[int] = ()) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, pass_fds=pass_fds) as process:
        try:
            yield
        finally:
            process.terminate()
