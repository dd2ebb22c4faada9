"""Runs one scenario, and prints its figures and the peak memory as JSON."""

import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path

import django

# The scenarios that are not in benchmarks.scenarios. Only the module in use is imported, which
# keeps time-machine and Celery out of the other scenarios' peak memory.
_MODULES = {
    "load": "database",
    "empty": "database",
    "vacuum": "database",
    "add_rules": "rules",
    "one_worker": "celery_workers",
    "two_workers": "celery_workers",
    "daily_crawls": "daily_crawler",
    "render": "service",
    "screens": "growth",
    "run_after_save": "many_sites",
    "beside_import": "many_sites",
    "served_crawl": "web_server",
}

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.site.settings"
    django.setup()
    scenario, *arguments = sys.argv[1:]
    module = import_module(f"benchmarks.{_MODULES.get(scenario, 'scenarios')}")
    figures = getattr(module, scenario)(*arguments)
    # Not getrusage(), whose peak starts at that of the parent process.
    peak = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    print(json.dumps({**figures, "megabytes": int(peak[1]) * 1024 / 1e6}))
