from django.db import models
from django.http import HttpResponse
from wagtail import blocks
from wagtail.contrib.routable_page.models import RoutablePageMixin, path
from wagtail.fields import StreamField
from wagtail.models import Page


class Article(Page):
    template = "page.html"
    body = StreamField([("text", blocks.CharBlock())], blank=True)


class Event(RoutablePageMixin, Page):
    """It has a second URL, or none when it is hidden."""

    template = "page.html"
    hidden = models.BooleanField(default=False)

    @path("tickets/")
    def tickets(self, request):
        return HttpResponse("Tickets")

    def get_sitemap_urls(self, request=None):
        if self.hidden:
            return []
        tickets = {"location": f"{self.full_url}tickets/", "changefreq": "hourly", "priority": 0.2}
        return [*super().get_sitemap_urls(request), tickets]
