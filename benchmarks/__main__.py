"""Measures django-xmlsitemap beside its peers, and prints each table as soon as it has it."""

import argparse
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg2

from benchmarks import parts
from benchmarks.bench import Bench

# In this order, the parts that need the same rows or the same build share them.
DEFAULT = [
    "peers",
    "host",
    "save",
    "read_again",
    "sqlite",
    "small_site",
    "wagtail",
    "sites",
    "start_up",
]
FROM_HISTORY = ["daily", "daily_small"]
NAMES = [*DEFAULT, *FROM_HISTORY, "sizing"]


@contextmanager
def scratch_database(server: str) -> Iterator[str]:
    """Make a database beside the one that a URL names, and drop it afterwards."""
    name = f"xmlsitemap_benchmark_{os.getpid()}"
    with closing(psycopg2.connect(server)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=name).geturl()
        finally:
            connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=1_000_000, help="default: a million")
    parser.add_argument(
        "--only", nargs="+", choices=NAMES, metavar="NAME", help=f"any of: {', '.join(NAMES)}"
    )
    parser.add_argument("--history", help="the tldr history.csv.gz, for the daily crawler")
    parser.add_argument("--sizing", type=int, metavar="ROWS", help="as ROWS --only sizing")
    options = parser.parse_args()
    if options.sizing:
        options.rows, options.only = options.sizing, ["sizing"]
    wanted = options.only or DEFAULT + (FROM_HISTORY if options.history else [])
    if options.rows < 2000:
        parser.error("It takes at least 2000 rows.")
    if set(wanted) & set(FROM_HISTORY) and not os.access(options.history or "", os.R_OK):
        parser.error("The daily crawler needs --history, with a file that can be read.")
    if not (server := os.environ.get("DATABASE_URL", "")).startswith("postgres"):
        parser.error("DATABASE_URL must name a PostgreSQL server on which you may add a database.")
    with scratch_database(server) as url, TemporaryDirectory() as directory:
        bench = Bench(url, directory, options.rows, options.history)
        for name in sorted(set(wanted), key=NAMES.index):
            for table in getattr(parts, name)(bench):
                print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
