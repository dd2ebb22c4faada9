"""Reads back what Google made of the sitemap and its pages. See docs/search-console.md."""
