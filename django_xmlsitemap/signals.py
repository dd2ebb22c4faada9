"""The signals that a project may receive. Importing this loads no models."""

from django.dispatch import Signal

# Sent after a commit, with `site` and `urls`: the addresses whose cached copies are out of date.
files_changed = Signal()
