"""Runs one kind of work, and prints its figures and the peak memory as JSON."""

import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.site.settings"
    django.setup()
    figures = getattr(import_module("benchmarks.works"), sys.argv[1])(*sys.argv[2:])
    # Not getrusage(), whose peak starts at that of the parent process.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    print(json.dumps({**figures, "megabytes": int(peak[1]) * 1024 / 1e6}))
