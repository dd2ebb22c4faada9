"""Hides pages from search engines, with a header or a meta tag."""
