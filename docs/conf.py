project = "django-xmlsitemap"
author = "the django-xmlsitemap contributors"
copyright = f"2026, {author}"

extensions = ["myst_parser"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3

html_theme = "furo"
html_title = project
# The console lexer stumbles over a quotation of several lines, and then manages.
suppress_warnings = ["misc.highlighting_failure"]
