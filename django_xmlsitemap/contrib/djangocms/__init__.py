"""Lists the pages of django CMS. Add this package to INSTALLED_APPS."""
