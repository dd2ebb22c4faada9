python manage.py migrate xmlsitemap zero                        # From the old code
python manage.py remove_stale_contenttypes --include-stale-apps # From the new code
