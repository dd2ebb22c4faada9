"""Redirects from the former addresses of pages, which `catalog/entries/moves.py` records."""
