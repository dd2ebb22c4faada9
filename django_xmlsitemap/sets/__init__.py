"""Stored sets of URLs, which become entries like any provider's."""
