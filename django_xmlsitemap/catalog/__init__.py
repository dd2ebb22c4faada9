"""From providers to entries: change tracking, syncs, rules, hints and placement in files."""
