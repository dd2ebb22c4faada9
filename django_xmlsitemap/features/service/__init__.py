"""The service: sitemaps for products that are not Django."""
