"""Copies the sites' files to a storage, for a static host to serve."""

from django_xmlsitemap.publishing.export.exporter import Result, to_directory, to_storage

__all__ = ["Result", "to_directory", "to_storage"]
