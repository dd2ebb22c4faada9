"""Lists the pages of Wagtail. docs/wagtail.md is its guide."""
