"""The results as Markdown tables."""

from collections.abc import Iterable, Sequence

# The figures of each tool and scenario, at one number of rows.
Results = dict[tuple[str, str], dict[str, float]]

_FIGURES = [
    ("Whole crawl, contrib", "contrib", "crawl", "seconds"),
    ("Whole crawl, icv", "icv", "crawl", "seconds"),
    ("Whole crawl, ours", "ours", "crawl", "seconds"),
    ("Whole crawl, ours, every file due for its key check", "ours", "checked_crawl", "seconds"),
    ("First build and crawl, icv", "icv", "first_build", "seconds"),
    ("First build and crawl, ours", "ours", "first_build", "seconds"),
    ("First build and crawl, ours by pattern", "pattern", "first_build", "seconds"),
    ("Rebuild, icv", "icv", "rebuild", "seconds"),
    ("Sync with no change, ours", "ours", "rebuild", "seconds"),
    ("Sync with no change, ours by pattern", "pattern", "rebuild", "seconds"),
    ("First build, one Celery worker", "ours", "one_worker", "first_seconds"),
    ("First build, two Celery workers", "ours", "two_workers", "first_seconds"),
    ("Sync with no change, one Celery worker", "ours", "one_worker", "seconds"),
    ("Sync with no change, two Celery workers", "ours", "two_workers", "seconds"),
    ("Unpublish until served, ours", "ours", "unpublish", "seconds"),
    ("304 for a file, icv", "icv", "not_modified", "seconds"),
    ("304 for a file, ours", "ours", "not_modified", "seconds"),
    ("304 for the index, icv", "icv", "not_modified", "index_seconds"),
    ("304 for the index, ours", "ours", "not_modified", "index_seconds"),
    ("304 from a bare view with one query", "ours", "not_modified", "bare_seconds"),
    ("Plain save", "ours", "save", "plain_seconds"),
    ("Tracked save", "ours", "save", "seconds"),
]


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def _peak(results: Results, *tools: str) -> float:
    return max(found["megabytes"] for (tool, _), found in results.items() if tool in tools)


def figures(runs: dict[int, Results]) -> str:
    rows = [
        [label, *(_time(results[tool, work][name]) for results in runs.values())]
        for label, tool, work, name in _FIGURES
    ]
    for tools in (["contrib"], ["icv"], ["ours", "pattern"]):
        peaks = (f"{_peak(results, *tools):.0f} MB" for results in runs.values())
        rows.append([f"Peak memory, {tools[0]}", *peaks])
    sizes = (f"{results['ours', 'vacuum']['bytes'] / 1e6:.0f} MB" for results in runs.values())
    waits = (f"{results['ours', 'editors']['waits']:.0f}" for results in runs.values())
    rows += [["Our tables and indexes", *sizes], ["Waits among four editors", *waits]]
    return _table(["Work", *(f"{count:,} rows" for count in runs)], rows)


def ratios(runs: dict[int, Results]) -> str:
    """Give the ratios of the largest run."""
    small, large = runs[min(runs)], runs[max(runs)]
    time = {key: found.get("seconds", 0) for key, found in large.items()}
    contrib, icv, unpublish = time["contrib", "crawl"], time["icv", "rebuild"], "unpublish"
    first = time["icv", "first_build"]
    as_fast = [
        ("Unpublish, against icv's rebuild", icv / time["ours", unpublish]),
        ("Whole crawl, against contrib", contrib / time["ours", "crawl"]),
        ("The same with every key check", contrib / time["ours", "checked_crawl"]),
        ("First build, against a contrib crawl", contrib / time["ours", "first_build"]),
        ("First build by pattern, against icv", first / time["pattern", "first_build"]),
        ("Sync with no change, against icv's rebuild", icv / time["ours", "rebuild"]),
        ("The same by pattern", icv / time["pattern", "rebuild"]),
        *(
            (
                f"304 for {what}, against icv",
                large["icv", "not_modified"][name] / large["ours", "not_modified"][name],
            )
            for what, name in (("a file", "seconds"), ("the index", "index_seconds"))
        ),
    ]
    growth = time["ours", unpublish] / small["ours", unpublish]["seconds"]
    saving = time["ours", "save"] / large["ours", "save"]["plain_seconds"]
    unchanged = large["ours", "not_modified"]
    as_long = [
        (
            "304 for the index, against a bare view",
            unchanged["index_seconds"] / unchanged["bare_seconds"],
        ),
        (f"Unpublish, against ours at {min(runs):,} rows", growth),
        ("Tracked save, against a plain one", saving),
    ]
    rows = [
        [label, f"{ratio:,.2f} times {unit}"]
        for unit, group in (("as fast", as_fast), ("as long", as_long))
        for label, ratio in group
    ]
    return _table([f"At {max(runs):,} rows", "Ratio"], rows)


def service(ours: dict[str, float], contrib: dict[str, float]) -> str:
    rows = [
        [label, _time(found["seconds"]), f"{found['megabytes']:.0f} MB"]
        for label, found in (
            ("50,000 pages, by the service", ours),
            ("10,000 pages, by contrib", contrib),
        )
    ]
    return _table(["Rendering", "Time", "Peak memory"], rows)


def sites(runs: dict[int, dict[str, float]]) -> str:
    alone = runs[min(runs)]["seconds"]
    rows = [
        [str(count), _time(run["seconds"]), f"{run['queries']:,}", f"{run['seconds'] / alone:.1f}"]
        for count, run in runs.items()
    ]
    return _table(["Sites of 50 pages", "Run after one save", "Queries", "Times as long"], rows)


def screens(few: dict[str, float], many: dict[str, float], count: int) -> str:
    labels = {"search": "Search entries", "rules": "List rules", "dashboard": "Open the dashboard"}
    rows = [
        [label, _time(few[name]), _time(many[name]), f"{many[name] / few[name]:.1f}"]
        for name, label in labels.items()
    ]
    return _table(["Admin", "1,000 rows", f"{count:,} rows", "Times as long"], rows)


def downloads(found: dict[str, float]) -> str:
    rows = [
        ["From contrib", f"{found['contrib']:,.0f}"],
        ["From ours", f"{found['ours']:,.0f}"],
        ["Ratio", f"{found['contrib'] / found['ours']:.1f}"],
        ["Changes missed", f"{found['missed']:,.0f}"],
    ]
    return _table(["A year of daily crawls", "URLs"], rows)
