"""What crawlers fetched, how the maps changed and what was submitted."""
