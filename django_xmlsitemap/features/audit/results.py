"""What one audit has seen so far. It is a temporary SQLite file, so memory stays flat."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from django_xmlsitemap.features.audit.faults import Fault, Kind
from django_xmlsitemap.features.audit.models import Finding
from django_xmlsitemap.features.audit.visits import Visit

MAX_SOURCES = 10
_MAX_REDIRECTS = 10
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE page (
        url TEXT UNIQUE, depth INT, visited INT DEFAULT 0,
        links INT DEFAULT 0, sources TEXT DEFAULT '',
        status INT, broken TEXT, redirect TEXT, digest TEXT, listed INT, unlisted INT
    );
    CREATE INDEX waiting ON page (depth) WHERE NOT visited;
    CREATE TABLE finding (rank INT, url TEXT, status INT, detail TEXT, target TEXT, action TEXT);
    CREATE INDEX finding_url ON finding (url);
"""
# The original of some content is a listed page if there is one, and then the shortest URL.
_ORIGINALS = """
    SELECT url, listed, unlisted, first_value(url) OVER (
        PARTITION BY coalesce(digest, url) ORDER BY listed DESC, length(url), url
    ) FROM page WHERE listed OR unlisted
"""


class CrawlResults:
    """The pages to visit, the pages visited, and the findings."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        """Delete the file."""
        self._db.close()

    def rows(self) -> dict[str, list[Any]]:
        """Return everything, as values for JSON."""
        return {
            table: self._db.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            for table in ("page", "finding")
        }

    def load(self, rows: dict[str, list[Any]]) -> None:
        """Add what `rows()` returned."""
        for table in ("page", "finding"):
            for row in rows[table]:
                self._db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def enqueue(self, url: str, depth: int) -> None:
        """Note a URL to visit."""
        self._db.execute(
            "INSERT INTO page (url, depth) VALUES (?, ?) "
            "ON CONFLICT (url) DO UPDATE SET depth = min(depth, excluded.depth)",
            (url, depth),
        )

    def add_links(self, source: str, urls: Iterable[str], depth: int) -> None:
        """Note the URLs that a page links to."""
        self._db.executemany(
            "INSERT INTO page (url, depth, links, sources) VALUES (?, ?, 1, ?) "
            "ON CONFLICT (url) DO UPDATE SET depth = min(depth, excluded.depth), "
            "links = links + 1, sources = CASE WHEN links < ? "
            "THEN sources || ' ' || excluded.sources ELSE sources END",
            ((url, depth, source, MAX_SOURCES) for url in urls),
        )

    def mark_visited(self, url: str) -> None:
        """Note that a URL is being visited."""
        self._db.execute(
            "INSERT INTO page (url, depth, visited) VALUES (?, 0, 1) "
            "ON CONFLICT (url) DO UPDATE SET visited = 1",
            (url,),
        )

    def mark_unvisited(self, url: str) -> None:
        """Note that a visit was broken off."""
        self._db.execute("UPDATE page SET visited = 0 WHERE url = ?", (url,))

    def was_visited(self, url: str) -> bool:
        """Say whether a URL was visited."""
        return bool(self._one("SELECT 1 FROM page WHERE url = ? AND visited", url))

    def next_unvisited(self) -> tuple[str, int] | None:
        """Return the unvisited URL that is fewest links away, and how many that is."""
        row = self._one(
            "SELECT url, depth FROM page WHERE NOT visited ORDER BY depth, rowid LIMIT 1"
        )
        return row and (row[0], row[1])

    def record(self, visit: Visit, *, listed: bool, unlisted: bool) -> None:
        """Store a visit. A faultless page is `listed` if the sitemap has it, or else `unlisted`."""
        broken = [f.detail for f in visit.faults if f.kind in (Kind.NOT_FOUND, Kind.ERROR)]
        self._db.execute(
            "UPDATE page SET status = :status, broken = :broken, redirect = :redirect, "
            "digest = nullif(:digest, ''), listed = :listed, unlisted = :unlisted WHERE url = :url",
            {**vars(visit), "broken": "".join(broken), "listed": listed, "unlisted": unlisted},
        )

    def is_unlisted(self, url: str) -> bool:
        """Say whether a URL turned out to be a faultless page that the sitemap lacks."""
        return bool(self._one("SELECT 1 FROM page WHERE url = ? AND unlisted", url))

    def unlisted_urls(self) -> list[str]:
        """Return all such URLs."""
        return [url for (url,) in self._db.execute("SELECT url FROM page WHERE unlisted")]

    def mark_known(self, url: str, *, listed: bool) -> None:
        """Note that an unlisted page has an entry after all."""
        self._db.execute("UPDATE page SET unlisted = 0, listed = ? WHERE url = ?", (listed, url))

    def leads_to_page(self, url: str) -> bool:
        """Say whether a link to a URL was seen to work, through any redirects."""
        for _ in range(_MAX_REDIRECTS + 1):
            row = self._one(
                "SELECT redirect FROM page WHERE url = ? AND status AND broken = ''", url
            )
            if not row or not row[0]:
                return bool(row)
            url = row[0]
        return False

    def add_finding(self, url: str, status: int | None, fault: Fault) -> None:
        """Add a finding."""
        self._db.execute(
            "INSERT INTO finding VALUES (?, ?, ?, ?, ?, '')",
            (Kind.values.index(fault.kind), url, status, fault.detail, fault.target),
        )

    def set_action(self, urls: Iterable[str], action: str) -> None:
        """Note what was done about some URLs."""
        self._db.executemany(
            "UPDATE finding SET action = ? WHERE url = ? AND rank != ?",
            ((action, url, Kind.values.index(Kind.BROKEN_LINK)) for url in urls),
        )

    def add_cross_page_findings(self, *, discover: bool) -> None:
        """Add the duplicates, missing pages and broken links, which show only after the crawl."""
        for url, listed, unlisted, original in self._db.execute(_ORIGINALS):
            if listed and url != original:
                detail = f"It has the same content as {original}"
                self.add_finding(url, 200, Fault(Kind.DUPLICATE, detail, original))
            elif discover and unlisted and url == original:
                detail = "It can be indexed, but the sitemap lacks it."
                self.add_finding(url, 200, Fault(Kind.MISSING, detail))
        linked = self._db.execute(
            "SELECT url, status, broken, redirect, links FROM page "
            "WHERE links AND (broken != '' OR redirect != '')"
        )
        for url, status, broken, redirect, links in linked:
            if detail := broken or self._redirect_problem(redirect):
                referrers = "1 page links" if links == 1 else f"{links:,} pages link"
                fault = Fault(Kind.BROKEN_LINK, f"{detail} {referrers} to it.", redirect)
                self.add_finding(url, status, fault)

    def _redirect_problem(self, url: str) -> str:
        for _ in range(_MAX_REDIRECTS):
            row = self._one("SELECT broken, redirect FROM page WHERE url = ?", url)
            broken, redirect = row or ("", "")
            if not redirect:
                return f"It redirects to {url}, which is broken. {broken}" if broken else ""
            url = redirect
        return f"Its redirects loop, or are more than {_MAX_REDIRECTS}."

    def count(self) -> int:
        """Return the number of findings."""
        return int(self._one("SELECT count(*) FROM finding")[0])

    def missing_urls(self, most: int) -> list[str]:
        """Return some of the pages that the map lacks, and that have not been added to it."""
        rows = self._db.execute(
            "SELECT url FROM finding WHERE rank = ? AND action = '' LIMIT ?",
            (Kind.values.index(Kind.MISSING), most),
        )
        return [url for (url,) in rows]

    def findings(self) -> Iterator[Finding]:
        """Yield the findings, unsaved, by kind and URL."""
        rows = self._db.execute(
            "SELECT rank, url, finding.status, detail, target, action, coalesce(sources, '') "
            "FROM finding LEFT JOIN page USING (url) ORDER BY rank, url"
        )
        kinds = Kind.values
        for rank, *values, sources in rows:
            fields = dict(zip(("url", "status", "detail", "target", "action"), values, strict=True))
            yield Finding(kind=kinds[rank], linked_from=sorted(sources.split()), **fields)

    def _one(self, sql: str, *values: object) -> Any:
        return self._db.execute(sql, values).fetchone()
