"""The optional parts of the app, one folder each."""

NAMES = (
    "audit",
    "export",
    "hub",
    "noindex",
    "notifications",
    "redirects",
    "search_console",
    "service",
    "statistics",
)
