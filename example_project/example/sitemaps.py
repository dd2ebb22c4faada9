from django_xmlsitemap.contrib.fixed import register_pages

register_pages("home", name="home", changefreq="daily", priority=1.0)
# A view outside i18n_patterns has one URL, and is listed once.
register_pages("blog:index", "taxonomy:index", "recipes:index", languages=["en", "de"])
