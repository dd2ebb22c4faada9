"""Requests a site's pages as an anonymous visitor, and reports what a search engine would mind."""
