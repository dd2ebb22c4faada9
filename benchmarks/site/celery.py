import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "benchmarks.site.settings")
app = Celery("benchmark")  # It reads CELERY_BROKER_URL from the environment.
app.autodiscover_tasks()
