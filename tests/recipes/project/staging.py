import os

XMLSITEMAP = {
    "SITES": [os.environ["SITE_URL"]],
    "STAGING": os.environ.get("ENVIRONMENT") != "production",
}
