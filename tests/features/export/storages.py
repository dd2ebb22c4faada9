"""A storage to watch and to break, and a reader of what was exported."""

from urllib.parse import urlsplit

from django.core.files.base import ContentFile
from django.core.files.storage import Storage

from tests.helpers import parse


def listed(read, index="sitemap.xml"):
    """The paths that a crawler finds, given a function from a stored name to its bytes."""

    def paths(name):
        return [urlsplit(loc.text).path for loc in parse(read(name)).iterfind("*/{*}loc")]

    return {page for file in paths(index) for page in paths(file[1:])}


def in_directory(root, index="sitemap.xml"):
    return listed(lambda name: (root / name).read_bytes(), index)


class Bucket(Storage):
    """Like an object store: no `path()`, and a save replaces. `before` sees each change coming."""

    @classmethod
    def reset(cls):
        cls.files, cls.log, cls.before = {}, [], None

    @classmethod
    def paths(cls, index="sitemap.xml"):
        return listed(cls.files.__getitem__, index)

    def _note(self, action, name):
        if Bucket.before:
            Bucket.before(action, name)
        if name.endswith(".xml"):
            self.log.append((action, name))

    def _open(self, name, mode):
        if name not in self.files:
            raise FileNotFoundError(name)
        return ContentFile(self.files[name])

    def _save(self, name, content):
        self._note("write", name)
        self.files[name] = content.read()
        return name

    def delete(self, name):
        self._note("delete", name)
        self.files.pop(name, None)

    def get_available_name(self, name, max_length=None):
        return name

    def listdir(self, path):
        split = (name.rpartition("/") for name in self.files)
        return [], [name for directory, _, name in split if directory == path]


def refuse(action, name):
    raise OSError("The bucket is full.")
