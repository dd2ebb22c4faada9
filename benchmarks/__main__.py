"""Runs every tool through every scenario, and prints the figures and the ratios."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg2

from benchmarks import report

# The last three tools are django-xmlsitemap: with a location_pattern, with two providers, and as it
# comes. Scenarios that edit rows come last.
PLAN = [
    ("contrib", ["crawl"]),
    ("icv", ["empty", "first_build", "vacuum", "rebuild", "crawl", "not_modified"]),
    ("pattern", ["empty", "add_rules", "first_build", "vacuum", "rebuild"]),
    ("halves", ["empty", "add_rules", "one_worker", "empty", "add_rules", "two_workers"]),
    ("ours", ["empty", "add_rules", "first_build", "vacuum", "rebuild", "crawl", "checked_crawl"]),
    ("ours", ["served_crawl", "not_modified", "screens", "unpublish", "save", "editors"]),
]
SIZING = ["empty", "add_rules", "first_build", "vacuum", "checked_crawl", "rebuild"]
SIZING_BODY_BYTES = 32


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


def measure(tool: str, scenario: str, *arguments: str) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.runner", scenario, *arguments]
    environment = {**os.environ, "BENCHMARK_TOOL": tool}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    figures = json.loads(output)
    rounded = {name: round(value, 5) for name, value in figures.items()}
    print(tool, scenario, rounded, file=sys.stderr)
    return figures


def compare(rows: int) -> report.Results:
    measure("contrib", "load", str(rows))
    return {(tool, name): measure(tool, name) for tool, names in PLAN for name in names}


def among_sites(count: int) -> dict[str, float]:
    measure("ours", "empty")
    return measure("ours", "run_after_save", str(count))


def few_screens() -> dict[str, float]:
    measure("contrib", "load", "1000")
    for name in ("empty", "add_rules", "first_build", "vacuum"):
        measure("ours", name)
    return measure("ours", "screens")


def beside_import() -> dict[str, float]:
    measure("contrib", "load", "100000")
    measure("ours", "empty")
    return measure("ours", "beside_import")


def show(table: str) -> None:
    print(table, end="\n\n", flush=True)


def size(rows: int) -> None:
    measure("contrib", "load", str(rows), str(SIZING_BODY_BYTES))
    show(report.sizing({name: measure("pattern", name) for name in SIZING}, rows))
    show(f"Each source row has a body of {SIZING_BODY_BYTES} bytes, which a pattern does not read.")


def run_all(sizes: list[int], history: str | None) -> None:
    results = {rows: compare(rows) for rows in sorted(sizes)}
    most = max(results)
    show(report.figures(results))
    show(report.workers(results[most], most))
    measure("contrib", "load", "10000")
    show(report.service(measure("ours", "render"), measure("contrib", "crawl")))
    show(report.sites(sites := {count: among_sites(count) for count in (1, 200)}))
    show(report.neighbour(neighbour := beside_import()))
    show(report.screens(few := few_screens(), results[most]["ours", "screens"], most))
    show(report.ratios(results, sites, neighbour, few))
    if history:
        measure("ours", "load", "0")
        measure("ours", "empty")
        show(report.downloads(measure("ours", "daily_crawls", history)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--history", help="the tldr history.csv.gz, for the daily crawler")
    parser.add_argument("--sizing", type=int, metavar="ROWS", help="only build by pattern")
    options = parser.parse_args()
    if not (server := os.environ.get("DATABASE_URL", "")).startswith("postgres"):
        parser.error("DATABASE_URL must name a PostgreSQL server on which you may add a database.")
    with scratch_database(server) as url, TemporaryDirectory() as directory:
        os.environ.update(DATABASE_URL=url, BENCHMARK_DIRECTORY=directory)
        if options.sizing:
            size(options.sizing)
        else:
            run_all(options.rows, options.history)


if __name__ == "__main__":
    main()
