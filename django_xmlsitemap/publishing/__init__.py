"""From entries to files."""
