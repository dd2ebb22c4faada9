"""What the app adds to `django.setup()` in a project with the admin. It needs no database server.

Run it alone with `python -m benchmarks.start_up`.
"""

import statistics
import subprocess
import sys

from benchmarks.report import duration, ratio, table

_ROUNDS = 15
# Processor time, from before Django is imported. Other work on the machine hardly changes it.
_PROJECT = """
import sys, time
began = time.process_time()
import django
from django.conf import settings
names = "admin auth contenttypes sessions messages staticfiles".split()
settings.configure(
    INSTALLED_APPS=[*(f"django.contrib.{name}" for name in names), *sys.argv[1:]],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    XMLSITEMAP={"SITES": ["https://site.example"]},
)
django.setup()
print(time.process_time() - began)
"""


def _seconds(*apps: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", _PROJECT, *apps]))


def measure() -> str:
    """Return a table of the medians. The two start by turns, each in a new process."""
    rounds = [(_seconds(), _seconds("django_xmlsitemap")) for _ in range(_ROUNDS)]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    return table(
        ["Start-up with the admin", "Without the app", "With it", "Times as long"],
        ["`django.setup()`", duration(bare), duration(ours), ratio(ours / bare)],
    )


if __name__ == "__main__":
    print(measure())
