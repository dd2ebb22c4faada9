"""The results as Markdown tables."""

from collections.abc import Iterable, Sequence

# The figures of each tool and scenario, at one number of rows.
Results = dict[tuple[str, str], dict[str, float]]

_FIGURES = [
    ("Whole crawl, contrib", "contrib", "crawl", "seconds"),
    ("Whole crawl, icv", "icv", "crawl", "seconds"),
    ("Whole crawl, ours", "ours", "crawl", "seconds"),
    ("Whole crawl, ours, every file due for its key check", "ours", "checked_crawl", "seconds"),
    ("The same through gunicorn, with four clients", "ours", "served_crawl", "seconds"),
    ("Whole crawl, ours, each file checked alone", "ours", "checked_crawl", "alone_seconds"),
    ("First build and crawl, icv", "icv", "first_build", "seconds"),
    ("First build and crawl, ours", "ours", "first_build", "seconds"),
    ("First build and crawl, ours by pattern", "pattern", "first_build", "seconds"),
    ("Rebuild, icv", "icv", "rebuild", "seconds"),
    ("Sync with no change, ours", "ours", "rebuild", "seconds"),
    ("Sync with no change, ours by pattern", "pattern", "rebuild", "seconds"),
    ("Unpublish until served, ours", "ours", "unpublish", "seconds"),
    ("304 for a file, icv", "icv", "not_modified", "seconds"),
    ("304 for a file, ours", "ours", "not_modified", "seconds"),
    ("304 for the index, icv", "icv", "not_modified", "index_seconds"),
    ("304 for the index, ours", "ours", "not_modified", "index_seconds"),
    ("304 from a bare view with one query", "ours", "not_modified", "bare_seconds"),
    ("Plain save", "ours", "save", "plain_seconds"),
    ("Tracked save", "ours", "save", "seconds"),
]
_SCREENS = {
    "search": "Search entries for some text",
    "address": "Search entries for a URL",
    "rules": "List rules",
    "dashboard": "Open the dashboard",
}
_SYNCS = {"First build": "first_", "Sync with no change": ""}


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


def _gain(results: Results, prefix: str) -> float:
    one, two = results["halves", "one_worker"], results["halves", "two_workers"]
    return one[f"{prefix}seconds"] / two[f"{prefix}seconds"]


def workers(results: Results, count: int) -> str:
    rows = []
    for label, prefix in _SYNCS.items():
        cells = [label]
        for found in (results["halves", "one_worker"], results["halves", "two_workers"]):
            cells += [_time(found[f"{prefix}seconds"]), f"{found[f'{prefix}load']:.0%}"]
        rows.append([*cells, f"{_gain(results, prefix):.2f}"])
    head = ["One worker", "CPU use", "Two workers", "CPU use", "Times as fast"]
    return _table([f"Two providers, {count:,} rows", *head], rows)


def ratios(
    runs: dict[int, Results],
    sites: dict[int, dict[str, float]],
    neighbour: dict[str, float],
    few_screens: dict[str, float],
) -> str:
    """Give the ratios of the largest run."""
    small, large = runs[min(runs)], runs[max(runs)]
    time = {key: found.get("seconds", 0) for key, found in large.items()}
    contrib, icv, unpublish = time["contrib", "crawl"], time["icv", "rebuild"], "unpublish"
    first, unchanged = time["icv", "first_build"], large["ours", "not_modified"]
    as_fast = [
        ("Unpublish, against icv's rebuild", icv / time["ours", unpublish]),
        ("Whole crawl, against contrib", contrib / time["ours", "crawl"]),
        ("The same with every key check", contrib / time["ours", "checked_crawl"]),
        (
            "The same with each file checked alone",
            contrib / large["ours", "checked_crawl"]["alone_seconds"],
        ),
        ("First build, against a contrib crawl", contrib / time["ours", "first_build"]),
        ("First build, against icv", first / time["ours", "first_build"]),
        ("First build by pattern, against icv", first / time["pattern", "first_build"]),
        ("Sync with no change, against icv's rebuild", icv / time["ours", "rebuild"]),
        ("The same by pattern", icv / time["pattern", "rebuild"]),
        *(
            (f"{label}, two workers against one", _gain(large, prefix))
            for label, prefix in _SYNCS.items()
        ),
        *(
            (f"304 for {what}, against icv", large["icv", "not_modified"][key] / unchanged[key])
            for what, key in (("a file", "seconds"), ("the index", "index_seconds"))
        ),
    ]
    index = unchanged["index_seconds"] / unchanged["bare_seconds"]
    growth = time["ours", unpublish] / small["ours", unpublish]["seconds"]
    saving = time["ours", "save"] / large["ours", "save"]["plain_seconds"]
    crowd = sites[max(sites)]["seconds"] / sites[min(sites)]["seconds"]
    importing = neighbour["seconds"] / neighbour["idle_seconds"]
    as_long = [
        ("304 for the index, against a bare view", index),
        (f"Unpublish, against ours at {min(runs):,} rows", growth),
        ("Tracked save, against a plain one", saving),
        (f"Run after one save, {max(sites)} sites against one", crowd),
        ("Save and serve while another site imports, against at rest", importing),
        *(
            (f"{label}, against 1,000 rows", large["ours", "screens"][key] / few_screens[key])
            for key, label in _SCREENS.items()
        ),
    ]
    rows = [
        [label, f"{ratio:,.2f} times {unit}"]
        for unit, group in (("as fast", as_fast), ("as long", as_long))
        for label, ratio in group
    ]
    return _table([f"At {max(runs):,} rows", "Ratio"], rows)


def sizing(found: dict[str, dict[str, float]], count: int) -> str:
    rows = [
        ["First build", _time(found["first_build"]["build_seconds"])],
        ["First crawl", _time(found["first_build"]["crawl_seconds"])],
        ["Crawl with every key check", _time(found["checked_crawl"]["seconds"])],
        ["Sync with no change", _time(found["rebuild"]["seconds"])],
        ["Tables and indexes", f"{found['vacuum']['bytes'] / 1e6:,.0f} MB"],
        ["Peak memory", f"{max(work['megabytes'] for work in found.values()):.0f} MB"],
    ]
    return _table(
        [f"By pattern, with {found['add_rules']['rules']} rules", f"{count:,} rows"], rows
    )


def neighbour(found: dict[str, float]) -> str:
    rows = [
        [label, _time(found[f"{prefix}seconds"]), _time(found[f"{prefix}slowest"])]
        for label, prefix in (("At rest", "idle_"), ("While another site imports", ""))
    ]
    return _table(["Save and serve, on one of 50 sites", "Median", "Slowest"], rows)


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
    rows = [
        [label, _time(few[name]), _time(many[name]), f"{many[name] / few[name]:.1f}"]
        for name, label in _SCREENS.items()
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
