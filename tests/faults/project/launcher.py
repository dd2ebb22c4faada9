"""Starts Django once, and forks for each connection to run the function that it names."""

import os
import sys
import traceback
from multiprocessing.connection import Listener
from pathlib import Path

import django
from django.conf import settings
from django.utils.module_loading import import_string


def serve(connection):
    connection.send(os.getpid())
    name, arguments, log = connection.recv()
    os.environ["PGAPPNAME"] = name
    with Path(log).open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        connection.send((True, import_string(f"tests.faults.project.{name}")(**arguments)))
    except BaseException:  # noqa: BLE001
        connection.send((False, traceback.format_exc()))


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "127.0.0.1", "localhost"):
        raise SystemExit(f"Tests may only talk to loopback, not to {arguments[0]!r}.")


def main(port):
    sys.addaudithook(refuse_other_hosts)
    django.setup()
    for module in ("actors.command", "busy.editor", "urls.urlpatterns"):
        import_string(f"tests.faults.project.{module}")
    listener = Listener(("127.0.0.1", port), backlog=16, authkey=settings.GIVEN["key"].encode())
    print("Listening.")
    while True:
        # Children are never reaped, so their ids are safe to signal until this process ends.
        with listener.accept() as connection:
            if not os.fork():
                try:
                    serve(connection)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
