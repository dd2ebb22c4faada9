"""The optional parts of the app, one folder each. `hooks.py` says how they join it."""

# A run does their jobs in this order, so the slow ones come last.
NAMES = (
    "export",
    "notifications",
    "hub",
    "noindex",
    "redirects",
    "service",
    "statistics",
    "audit",
    "search_console",
)
