from django.conf import settings


class Router:
    """Reads from "replica" if there is one, and keeps the posts on "source" if there is one."""

    def db_for_read(self, model, **hints):
        return "replica" if "replica" in settings.DATABASES else self.db_for_write(model)

    def db_for_write(self, model, **hints):
        return self.home(model._meta.app_label)

    def allow_relation(self, *rows, **hints):
        return True

    def allow_migrate(self, db, app_label, **hints):
        return db == self.home(app_label)

    def home(self, app_label):
        return "source" if app_label == "testapp" and "source" in settings.DATABASES else "default"
