"""Runs scenarios on one database, and remembers what they have left in it."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field

from benchmarks.timing import Figures


@dataclass
class Bench:
    database: str
    directory: str
    rows: int
    history: str | None = None
    _loaded: tuple[int, int] | None = field(default=None, init=False)
    _built: dict[str, Figures] = field(default_factory=dict, init=False)
    _contrib: Figures | None = field(default=None, init=False)

    def measure(self, tool: str, scenario: str, *arguments: object) -> Figures:
        """Run a scenario in a process of its own. benchmarks.site.settings names the tools."""
        command = [sys.executable, "-m", "benchmarks.runner", scenario, json.dumps(arguments)]
        environment = os.environ | {
            "BENCHMARK_TOOL": tool,
            "BENCHMARK_DIRECTORY": self.directory,
            "DATABASE_URL": self.database,
        }
        print(time.strftime("%X"), tool, scenario, file=sys.stderr)
        return json.loads(subprocess.check_output(command, env=environment))

    def load(self, rows: int, body_bytes: int = 1024) -> None:
        """Have this many articles."""
        if self._loaded != (rows, body_bytes):
            self.measure("contrib", "database.load", rows, body_bytes)
            self._loaded, self._built, self._contrib = (rows, body_bytes), {}, None

    def clear(self) -> None:
        """Have no articles, for a scenario that adds its own."""
        self.load(0)
        self._loaded = None

    def empty(self, tool: str) -> None:
        """Have no stored sitemap."""
        self._built = {}
        self.measure(tool, "database.empty")

    def build(self, tool: str) -> Figures:
        """Have a tool's sitemap of the articles. Return its first build's figures, and its size."""
        if tool not in self._built:
            self.empty(tool)
            if tool != "icv":
                self.measure(tool, "rules.add")
            first = self.measure(tool, "scenarios.first_build")
            self._built[tool] = self.measure(tool, "database.vacuum") | first
        return self._built[tool]

    def contrib(self) -> Figures:
        """Return the figures of contrib's crawl of the articles, which is the slowest scenario."""
        if self._contrib is None:
            self._contrib = self.measure("contrib", "scenarios.crawl")
        return self._contrib
