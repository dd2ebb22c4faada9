from datetime import timedelta
from urllib.request import Request, urlopen

from django.dispatch import receiver
from django.tasks import task

from django_xmlsitemap.signals import files_changed

XMLSITEMAP = {}

# settings.py
XMLSITEMAP["SHARED_CACHE_FOR"] = timedelta(hours=6)


# blog/tasks.py, imported by your AppConfig.ready()
@task
def purge(urls):
    for url in urls:
        urlopen(Request(url, method="PURGE"), timeout=10).close()


@receiver(files_changed)
def purge_later(urls, **kwargs):
    purge.enqueue(urls)
