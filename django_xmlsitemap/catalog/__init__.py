"""From providers to entries: `jobs` decide what is due, `readers` read it, `entries` store it."""
