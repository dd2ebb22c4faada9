"""Copies the sites' files to a storage, for a static host to serve."""

from django_xmlsitemap.publishing.export.exporter import to_directory, to_storage
from django_xmlsitemap.publishing.export.folder import Result

__all__ = ["Result", "to_directory", "to_storage"]
