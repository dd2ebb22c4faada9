# Loaded with Django, so that a task sent from a view or the shell uses the project's settings.
from example.celery import app as celery_app

__all__ = ["celery_app"]
