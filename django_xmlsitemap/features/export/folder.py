"""One site's directory in a storage, with a manifest of the files that are ours."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from django_xmlsitemap.features.export.destination import Destination, digest
from django_xmlsitemap.models.maps import parse_file_name
from django_xmlsitemap.protocol.xml import STYLESHEET
from django_xmlsitemap.publishing.documents import Edition

INDEX = "sitemap.xml"
_MANIFEST = ".xmlsitemap.json"


class OutOfTimeError(Exception):
    """The export has stopped between two files. The next one goes on from there."""


@dataclass
class Result:
    """What an export did. Only sitemaps are counted, not their stylesheet."""

    written: int = 0
    removed: int = 0
    failures: list[str] = field(default_factory=list)
    # The names of the sites that it did not bring in step.
    behind: set[str] = field(default_factory=set)


class Folder:
    """A directory of exported files, and its manifest.

    The manifest, .xmlsitemap.json, maps each file that we wrote to its digest. So an unchanged file
    is skipped without being downloaded, and a file that is not ours is never deleted.

    An export can be killed between writing a file and updating the manifest. So before a write, the
    file's digest is stored as empty, and `keep_only()` stores the real ones at the end. The next
    export reads any file whose digest is empty, and compares it.
    """

    def __init__(self, destination: Destination, directory: str, result: Result) -> None:
        self._destination, self._directory, self._result = destination, directory, result
        self._present = destination.names(directory)
        self._manifest = _parse_manifest(destination.read(directory + _MANIFEST))
        self._digests = {n: d if n in self._present else "" for n, d in self._manifest.items()}
        self._expected: set[str] = set()

    def matches(self, name: str, etag: str) -> bool:
        """Say whether a file is known to have this content."""
        return bool(etag) and self._digests.get(name) == etag

    def has(self, name: str) -> bool:
        """Say whether a file is there, whatever its content."""
        return name in self._present

    def expect(self, names: Iterable[str]) -> None:
        """Name the files that `put` may be given, so that one manifest covers all their writes."""
        self._expected = set(names)

    def forget_digests(self) -> None:
        """Have `put` compare with the files themselves."""
        self._digests = dict.fromkeys(self._digests, "")

    def put(self, name: str, edition: Edition) -> bool:
        """Store a document, unless it is there already. Return False if it has just gone."""
        if name in self._present and not self._digests.get(name):
            self._digests[name] = digest(self._destination.read(self._directory + name) or b"")
        if self.matches(name, edition.etag):
            return True
        if (rendered := edition.complete()) is None:
            return False
        # Every export gets somewhere: it writes one file at least, and the index if it gets to it.
        if self._result.written and parse_file_name(name) and self._destination.budget.spent:
            self._write_manifest(dict(self._digests))
            raise OutOfTimeError
        # First, so that whatever an interruption leaves is known to be ours, and is compared again.
        if self._manifest.get(name) != "":
            self._write_manifest({**self._digests, **dict.fromkeys([name, *self._expected], "")})
        content_type = "text/css" if name == STYLESHEET else "application/xml"
        self._destination.write(self._directory + name, rendered.xml, content_type)
        self._digests[name] = rendered.etag
        self._present.add(name)
        self._result.written += name != STYLESHEET
        return True

    def keep_only(self, names: Iterable[str]) -> None:
        """Remove our other files, an index before what it names, and bring the manifest in step."""
        for name in sorted(self._digests.keys() - set(names), key=lambda name: name != INDEX):
            if name in self._present:
                self._destination.delete(self._directory + name)
                self._result.removed += name != STYLESHEET
            del self._digests[name]
        if self._digests != self._manifest:
            self._write_manifest(dict(self._digests))

    def _write_manifest(self, digests: dict[str, str]) -> None:
        name = self._directory + _MANIFEST
        if digests:
            self._destination.write(name, json.dumps(digests).encode(), "application/json")
        else:
            self._destination.delete(name)
        self._manifest = digests


def _parse_manifest(manifest: bytes | None) -> dict[str, str]:
    """A damaged manifest counts as none, and no manifest can name what is not a sitemap."""
    try:
        digests = dict(json.loads(manifest or "{}").items())
    except (ValueError, AttributeError):
        return {}
    return {
        name: value
        for name, value in digests.items()
        if name in (INDEX, STYLESHEET) or parse_file_name(name)
    }
