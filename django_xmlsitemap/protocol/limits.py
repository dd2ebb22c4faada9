"""Limits set by sitemaps.org and by Google's extensions."""

from datetime import timedelta

MAX_URLS = 50_000
MAX_BYTES = 52_428_800
MIN_LOCATION = 12
MAX_LOCATION = 2_047
MAX_IMAGES = 1_000
MAX_NEWS = 1_000
NEWS_WINDOW = timedelta(days=2)
CHANGEFREQS = ("always", "hourly", "daily", "weekly", "monthly", "yearly", "never")
