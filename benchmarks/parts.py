"""The parts that `--only` names. Each runs its scenarios, and yields its tables."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.bench import Bench
from benchmarks.report import comparison, duration, megabytes, ratio, table
from benchmarks.start_up import measure as measure_start_up

Tables = Iterator[str]


def peers(bench: Bench) -> Tables:
    bench.load(bench.rows)
    contrib = bench.contrib()
    icv = {"build": bench.build("icv")}
    for name in ("rebuild", "crawl", "not_modified"):
        icv[name] = bench.measure("icv", f"scenarios.{name}")
    ours = {"build": bench.build("ours")}
    for name in ("scan", "crawl", "not_modified", "unpublish"):
        ours[name] = bench.measure("ours", f"scenarios.{name}")

    def against_icv(work: str, name: str, figure: str = "seconds") -> tuple[str, float, str, float]:
        return work, ours[name][figure], "icv", icv[name][figure]

    unpublish, rebuild = ours["unpublish"]["seconds"], icv["rebuild"]["seconds"]
    yield comparison(
        f"{bench.rows:,} rows",
        ("Whole crawl", ours["crawl"]["seconds"], "contrib", contrib["seconds"]),
        against_icv("Whole crawl", "crawl"),
        ("Scan that finds nothing", ours["scan"]["seconds"], "contrib's crawl", contrib["seconds"]),
        against_icv("First build and crawl", "build"),
        ("Unpublish until served", unpublish, "icv's rebuild", rebuild),
        against_icv("304 for a file", "not_modified", "file"),
        against_icv("304 for the index", "not_modified", "index"),
    )
    yield table(
        [f"{bench.rows:,} rows", "Size"],
        *(
            [f"Peak memory, {tool}", megabytes(max(run["memory"] for run in runs))]
            for tool, runs in {
                "contrib": [contrib],
                "icv": icv.values(),
                "ours": ours.values(),
            }.items()
        ),
        ["Our tables and indexes", megabytes(ours["build"]["tables"])],
    )


def read_again(bench: Bench) -> Tables:
    """The same pages from a provider that overrides `urls_for()`, so contrib's work is the same."""
    bench.load(bench.rows)
    contrib = bench.contrib()["seconds"]
    build = bench.build("read_again")
    crawl = bench.measure("read_again", "scenarios.crawl")
    unchanged = bench.measure("read_again", "scenarios.not_modified")
    title = f"{bench.rows:,} rows that are read again"
    yield comparison(title, ("Whole crawl", crawl["seconds"], "contrib", contrib))
    yield table(
        [title, "Ours"],
        ["304 for a file", duration(unchanged["file"])],
        ["304 for the index", duration(unchanged["index"])],
        ["Peak memory", megabytes(max(build["memory"], crawl["memory"]))],
    )
    yield _host(bench, "read_again", title)


def host(bench: Bench) -> Tables:
    bench.load(bench.rows)
    bench.build("ours")
    yield _host(bench, "ours", f"{bench.rows:,} rows")


def _host(bench: Bench, tool: str, title: str) -> str:
    found = bench.measure(tool, "web_server.host_pages")
    return table(
        [f"A host's page, {title}", "Median", "95th percentile", "Slowest", "Files served", "503s"],
        *(
            [
                label,
                *(duration(found[f"{load}_{figure}"]) for figure in ("median", "p95", "slowest")),
                *(f"{found[f'{load}_{figure}']:,}" for figure in ("served", "refused")),
            ]
            for label, load in (("At rest", "idle"), ("Under four crawlers", "busy"))
        ),
    )


def save(bench: Bench) -> Tables:
    bench.load(bench.rows)
    bench.build("ours")
    found = bench.measure("ours", "scenarios.save")
    plain, tracked = found["plain"], found["tracked"]
    yield table(
        ["Plain save", "Tracked save", "Times as long"],
        [duration(plain), duration(tracked), ratio(tracked / plain)],
    )


def sqlite(bench: Bench) -> Tables:
    rows = min(bench.rows, 50_000)
    bench = replace(bench, database=f"sqlite:///{bench.directory}/db.sqlite3")
    bench.load(rows)
    contrib, first = bench.contrib()["seconds"], bench.build("ours")
    yield comparison(
        f"SQLite, {rows:,} rows",
        ("First build", first["build"], "contrib's crawl", contrib),
        ("First build and crawl", first["seconds"], "contrib's crawl", contrib),
    )


def small_site(bench: Bench) -> Tables:
    bench.load(1750)
    bench.empty("small_site")
    found = bench.measure("small_site", "small_site.index")
    yield table(
        ["2,000 pages in eight providers", "Time", "Queries"],
        ["The index", duration(found["seconds"]), f"{found['queries']:,}"],
    )


def wagtail(bench: Bench) -> Tables:
    pages = min(bench.rows, 5000)
    bench.measure("wagtail", "wagtail_site.load", pages)
    own = bench.measure("wagtail", "scenarios.crawl", 5, pages)
    bench.empty("ours_on_wagtail")
    bench.measure("ours_on_wagtail", "scenarios.first_build", pages)
    ours = bench.measure("ours_on_wagtail", "scenarios.crawl", 5, pages)
    yield comparison(
        f"Wagtail, {pages:,} pages",
        ("Whole crawl", ours["seconds"], "Wagtail's sitemap", own["seconds"]),
    )


def sites(bench: Bench) -> Tables:
    # With fewer rows, the import would end before much was timed beside it.
    bench.load(min(max(bench.rows, 20_000), 100_000))
    runs = {}
    for count in (1, 200):
        bench.empty("ours")
        runs[count] = bench.measure("ours", "many_sites.run_after_save", count)
    alone = runs[1]["seconds"]
    yield table(
        ["Sites of 50 pages", "Run after one save", "Queries", "Times as long"],
        *(
            [str(n), duration(run["seconds"]), f"{run['queries']:,}", ratio(run["seconds"] / alone)]
            for n, run in runs.items()
        ),
    )
    bench.empty("ours")
    found = bench.measure("ours", "many_sites.beside_import")
    yield table(
        ["Save and serve, on one of 50 sites", "Median", "Slowest"],
        *(
            [label, duration(found[f"{load}_median"]), duration(found[f"{load}_slowest"])]
            for label, load in (("At rest", "idle"), ("While another site imports", "busy"))
        ),
    )


def start_up(bench: Bench) -> Tables:
    yield measure_start_up()


def daily(bench: Bench, language: str | None = None) -> Tables:
    bench.clear()
    bench.empty("ours")
    found = bench.measure("ours", "daily_crawler.replay", bench.history, language)
    yield table(
        [f"A year of daily crawls, {found['pages']:,} pages", "URLs", "Times the changes"],
        *(
            [label, f"{found[name]:,}", ratio(found[name] / found["changes"])]
            for label, name in (
                ("Changed", "changes"),
                ("Downloaded from contrib", "contrib"),
                ("Downloaded from ours", "ours"),
            )
        ),
        ["Changes missed", f"{found['missed']:,}", ""],
    )


def daily_small(bench: Bench) -> Tables:
    """The Polish pages alone are a site that would fit in one file."""
    return daily(bench, "pl")


def sizing(bench: Bench) -> Tables:
    """A pattern does not read the body, so a short one only spares the disk."""
    bench.load(bench.rows, body_bytes=32)
    first = bench.build("pattern")
    scan, crawl, sync = (
        bench.measure("pattern", f"scenarios.{name}") for name in ("scan", "crawl", "rebuild")
    )
    yield table(
        ["By pattern", f"{bench.rows:,} rows"],
        ["First build", duration(first["build"])],
        ["First crawl", duration(first["seconds"] - first["build"])],
        ["Whole crawl", duration(crawl["seconds"])],
        ["Scan that finds nothing", duration(scan["seconds"])],
        ["Sync with no change", duration(sync["seconds"])],
        ["Tables and indexes", megabytes(first["tables"])],
        ["Peak memory", megabytes(max(run["memory"] for run in (first, scan, crawl, sync)))],
    )
