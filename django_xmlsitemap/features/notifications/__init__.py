"""Tells search engines of changes."""
