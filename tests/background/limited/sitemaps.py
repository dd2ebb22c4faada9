import time

from django_xmlsitemap import Provider, Url, register


@register
class Slow(Provider):
    name = "slow"

    def urls(self):
        time.sleep(2.5)
        return [Url(f"/slow/{n}/") for n in range(100)]
