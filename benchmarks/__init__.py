"""Measures django-xmlsitemap beside its peers. docs/performance.md has the method."""
