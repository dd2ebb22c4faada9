"""A project that keeps django-celery-beat's tables on a second database."""

SECRET_KEY = "only-for-tests"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django_celery_beat",
    "django_xmlsitemap",
]
DATABASES = {
    alias: {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    for alias in ("default", "beat")
}
XMLSITEMAP = {"SITES": ["https://site.example"]}


class Router:
    def db_for_write(self, model, **hints):
        return "beat" if model._meta.app_label == "django_celery_beat" else None

    db_for_read = db_for_write

    def allow_migrate(self, db, app_label, **hints):
        return (db == "beat") == (app_label == "django_celery_beat")


DATABASE_ROUTERS = [Router()]
