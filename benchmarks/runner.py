"""Runs one scenario, named as module.function, and prints its figures and peak memory as JSON."""

import json
import os
import re
import sys
from pathlib import Path

import django
from django.utils.module_loading import import_string

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.site.settings"
    django.setup()
    scenario, arguments = sys.argv[1:]
    figures = import_string(f"benchmarks.{scenario}")(*json.loads(arguments))
    # Not getrusage(), whose peak starts at that of the parent process.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    print(json.dumps({**figures, "memory": int(peak[1]) * 1024}))
