from django.core.management import call_command
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.tasks import task

from tests.testapp.models import Post


# blog/tasks.py, imported by your AppConfig.ready()
@task
def update_sitemap():
    call_command("xmlsitemap_run")


@receiver([post_save, post_delete], sender=Post)
def update_soon(using, **kwargs):
    def enqueue():
        update_sitemap.enqueue()

    transaction.on_commit(enqueue, using=using, robust=True)
