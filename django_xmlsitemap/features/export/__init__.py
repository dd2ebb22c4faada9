"""Copies the sites' files to a storage, for a static host to serve."""
