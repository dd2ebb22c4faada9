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

# "pattern" is django-xmlsitemap with a location_pattern. Scenarios that edit rows come last.
# The Celery workers are compared only with each other, and run without rules to save time.
PLAN = {
    "contrib": ["crawl"],
    "icv": ["empty", "first_build", "vacuum", "rebuild", "crawl", "not_modified"],
    "pattern": ["empty", "add_rules", "first_build", "vacuum", "rebuild"],
    "ours": [
        *("empty", "one_worker", "empty", "two_workers"),
        *("empty", "add_rules", "first_build", "vacuum", "rebuild"),
        *("crawl", "checked_crawl", "not_modified"),
        *("screens", "unpublish", "save", "editors"),
    ],
}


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
    return {(tool, name): measure(tool, name) for tool, names in PLAN.items() for name in names}


def among_sites(count: int) -> dict[str, float]:
    measure("ours", "empty")
    return measure("ours", "run_after_save", str(count))


def few_screens() -> dict[str, float]:
    measure("contrib", "load", "1000")
    for name in ("empty", "add_rules", "first_build", "vacuum"):
        measure("ours", name)
    return measure("ours", "screens")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--history", help="the tldr history.csv.gz, for the daily crawler")
    options = parser.parse_args()
    if not (server := os.environ.get("DATABASE_URL", "")).startswith("postgres"):
        parser.error("DATABASE_URL must name a PostgreSQL server on which you may add a database.")
    with scratch_database(server) as url, TemporaryDirectory() as directory:
        os.environ.update(DATABASE_URL=url, BENCHMARK_DIRECTORY=directory)
        results = {rows: compare(rows) for rows in sorted(options.rows)}
        print(report.figures(results), report.ratios(results), sep="\n\n", flush=True)
        measure("contrib", "load", "10000")
        print("", report.service(measure("ours", "render"), measure("contrib", "crawl")), sep="\n")
        print("", report.sites({count: among_sites(count) for count in (1, 200)}), sep="\n")
        most = max(results)
        print("", report.screens(few_screens(), results[most]["ours", "screens"], most), sep="\n")
        if options.history:
            measure("ours", "load", "0")
            measure("ours", "empty")
            print("", report.downloads(measure("ours", "daily_crawls", options.history)), sep="\n")


if __name__ == "__main__":
    main()
