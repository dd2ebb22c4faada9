"""The sitemap protocol: URL rules, limits and XML. Nothing here knows about models."""
