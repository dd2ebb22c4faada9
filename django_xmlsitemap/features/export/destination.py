"""A Django storage, with the one thing that its API lacks: replacing a file in one step."""

import copy
import re
from hashlib import sha1
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, Storage

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.leases import LeaseLock
from django_xmlsitemap.exceptions import SitemapError
from django_xmlsitemap.providers.errors import raise_if_interrupted

_MARK = ".xmlsitemap"
_TEMPORARY = re.compile(r"\.xmlsitemap-[0-9a-f]{32}\.tmp")
# Renewed at every file, so it is how long a killed export holds up the next.
_LEASE_SECONDS = 60


class LeaseLostError(SitemapError):
    """This export stalled, and another has taken its place."""


class _Content(ContentFile):  # type: ignore[type-arg]
    content_type = ""


def digest(content: bytes) -> str:
    """Return what an edition with this body has as its ETag."""
    return sha1(content, usedforsecurity=False).hexdigest()


class Destination:
    """A storage that one export at a time writes to: the one that holds `lease`."""

    def __init__(self, storage: Storage, budget: Budget) -> None:
        self.budget = budget
        self._storage = copy.copy(storage)
        # django-storages' switches. They are set on a copy, since uploads may share the storage.
        vars(self._storage).update(file_overwrite=True, overwrite_files=True)
        root = Path(storage.path("")).resolve() if isinstance(storage, FileSystemStorage) else ""
        self.lease = LeaseLock(f"export {root}", _LEASE_SECONDS)

    def renew_lease(self) -> None:
        """Extend the lease, or raise LeaseLostError if another export has taken it.

        Suppose that export A renders a file and stalls, its lease expires, and export B writes a
        newer version. When A wakes, it must not put its old bytes back, so this is called before
        every write.
        """
        if not self.lease.renew():
            raise LeaseLostError("Another export has taken over.")

    def mark(self) -> str:
        """Return a value that changes when the storage is emptied or swapped for another."""
        if (content := self.read(_MARK)) is None:
            self.write(_MARK, content := uuid4().hex.encode(), "text/plain")
        return digest(content)

    def read(self, name: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""
        try:
            with self._storage.open(name) as file:
                return bytes(file.read())
        except FileNotFoundError:
            return None
        except Exception as error:
            raise_if_interrupted(error)
            # A storage may have an error of its own for a missing file, as Azure's does.
            if self._storage.exists(name):
                raise
            return None

    def names(self, directory: str) -> set[str]:
        """Return the files of a directory, and delete any that a killed export half wrote."""
        if hasattr(self._storage, "azure_container"):
            return _azure_names(self._storage, directory)
        try:
            names = set(self._storage.listdir(directory.rstrip("/"))[1])
        except FileNotFoundError:
            return set()
        for name in filter(_TEMPORARY.fullmatch, names):
            self.delete(directory + name)
        return names

    def write(self, name: str, body: bytes, content_type: str) -> None:
        """Create or replace a file, atomically if the storage allows it.

        A static host may be serving the file meanwhile, and must never send half of it. On a file
        system, the body goes to a temporary file in the same directory, which is then renamed over
        the old one. Object stores such as S3 replace an object atomically, so it is saved under its
        own name. Only a storage that cannot overwrite has a moment without the file, between the
        delete and the save.
        """
        self.renew_lease()
        storage, content = self._storage, _Content(body)
        content.content_type = content_type
        if isinstance(storage, FileSystemStorage):
            directory = name[: name.rfind("/") + 1]
            temporary = storage.save(f"{directory}.xmlsitemap-{uuid4().hex}.tmp", content)
            Path(storage.path(temporary)).replace(storage.path(name))
            return
        if storage.get_available_name(name) != name:
            storage.delete(name)  # This storage cannot overwrite.
        if (saved := storage.save(name, content)) != name:
            storage.delete(saved)
            raise SitemapError(f"The storage renamed {name} to {saved}. Use one that keeps names.")

    def delete(self, name: str) -> None:
        """Delete a file."""
        self.renew_lease()
        self._storage.delete(name)


def _azure_names(storage: Any, directory: str) -> set[str]:
    """Return the sitemaps in a directory of django-storages' Azure backend.

    Its `listdir()` gives the full path of everything below a directory. For the top one, that is
    the whole container, whatever `location` says.
    """
    prefix = f"{storage.location.strip('/')}/{directory}".lstrip("./")
    paths = storage.client.list_blob_names(
        name_starts_with=f"{prefix}sitemap", timeout=storage.timeout
    )
    return {path.removeprefix(prefix) for path in paths}
