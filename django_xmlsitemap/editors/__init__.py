"""Forms and wording that the Django admin, Wagtail and django CMS share."""
