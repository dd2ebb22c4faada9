"""An editor who works through django CMS's admin, and a visitor who checks the map."""

from urllib.parse import urlsplit

import pytest
from cms import api
from cms.models import ACCESS_PAGE_AND_DESCENDANTS, PageContent, PagePermission, PageUrl
from django.conf import settings
from django.contrib.sites.models import Site
from django.test import Client
from django.urls import reverse
from django.utils import translation

from tests.helpers import crawl, items

versioned = pytest.mark.skipif(not settings.VERSIONED, reason="Needs djangocms-versioning.")
unversioned = pytest.mark.skipif(settings.VERSIONED, reason="Needs CMS_VERSIONING=0.")

HOSTS = ["site.example", "other.example"]


def admin_url(name, *args):
    with translation.override("en"):
        return reverse(f"admin:{name}", args=args)


class Editor:
    def __init__(self, user):
        self.user = user
        self.client = Client(headers={"host": HOSTS[0]})
        self.client.force_login(user)

    def post(self, name, pk, data=None, query=""):
        response = self.client.post(admin_url(name, pk) + query, data or {})
        assert response.status_code in (200, 302), response.content
        assert not (response.context and response.context.get("errors")), response.context["errors"]
        return response

    def add(self, slug, parent=None, *, language="en", site=1, publish=True, de=None, **fields):
        if parent:
            parent = type(parent).objects.get(pk=parent.pk)
        site = Site.objects.get(pk=site)
        page = api.create_page(
            slug, "page.html", language, parent=parent, site=site, created_by=self.user, **fields
        )
        if publish:
            self.publish(page, language)
        if de:
            self.translate(page, "de", de)
        return page

    def translate(self, page, language, slug, *, publish=True):
        api.create_page_content(language, slug, page, created_by=self.user, template="page.html")
        if publish:
            self.publish(page, language)

    def content(self, page, language="en"):
        return PageContent.admin_manager.filter(page=page, language=language).latest("pk")

    def _version(self, action, content):
        self.post(f"djangocms_versioning_pagecontentversion_{action}", content.versions.get().pk)

    def draft(self, page, language="en"):
        """Return the content that can be edited."""
        content = self.content(page, language)
        if settings.VERSIONED and content.versions.get().state != "draft":
            content.versions.get().copy(self.user)
        return self.content(page, language)

    def publish(self, page, language="en"):
        if settings.VERSIONED:
            content = self.draft(page, language)
            self._version("publish", content)
            assert content.versions.get().state == "published"

    def unpublish(self, page, language="en"):
        self._version("unpublish", PageContent.objects.get(page=page, language=language))

    def change(self, page, language="en", *, publish=True, **fields):
        """Save the "Page settings" form."""
        content = self.draft(page, language)
        names = ("title", "slug", "redirect", "overwrite_url", "template")
        data = {name: getattr(content, name) or "" for name in names} | fields
        data["redirect_1"] = data["redirect"]
        self.post("cms_pagecontent_change", content.pk, data, f"?language={language}")
        if publish:
            self.publish(page, language)

    def move(self, page, parent):
        data = {"position": 0, "site": page.site_id} | ({"target": parent.pk} if parent else {})
        assert self.post("cms_page_move_page", page.pk, data).json()["status"] == 200

    def set_home(self, page):
        self.post("cms_page_set_home", page.pk)

    def delete(self, page):
        self.post("cms_page_delete", page.pk, {"post": "yes"})

    def restrict(self, page, grant_on=ACCESS_PAGE_AND_DESCENDANTS):
        return PagePermission.objects.create(
            page=page, user=self.user, can_view=True, grant_on=grant_on
        )


class Visitor:
    def __init__(self):
        # django CMS itself fails on some paths of an unpublished language. Those do not open.
        self.client = Client(raise_request_exception=False)
        self.known = set()
        self.files = []

    def arrive(self):
        """Crawl, and remember the files and addresses of this moment for later checks."""
        self.learn_addresses()
        crawled = self.crawl()
        self.files = crawled.files
        return crawled.paths

    def get(self, url, follow=False):
        parts = urlsplit(url)
        return self.client.get(parts.path, follow=follow, secure=True, HTTP_HOST=parts.netloc)

    def crawl(self, host=HOSTS[0]):
        # LocaleMiddleware redirects a 404 to the same path under a language, which is a 404 too.
        return crawl(self.client, follow=True, secure=True, HTTP_HOST=host)

    def learn_addresses(self):
        for site, path in PageUrl.objects.exclude(path=None).values_list("site__domain", "path"):
            for code, _ in settings.LANGUAGES:
                self.known.add(f"https://{site}/{code}/{path}/".removesuffix("/" * (not path)))

    def open_pages(self):
        """Request every address that a page has or had, in every language."""
        self.learn_addresses()
        return {url for url in self.known if self.get(url).status_code == 200}

    def check(self):
        """Assert that the map holds just the pages that open. Return the first site's paths."""
        opened = self.open_pages()
        # A crawler may come straight to a file that it knows.
        for file in self.files:
            if (response := self.get(file.loc, follow=True)).status_code not in (404, 410):
                assert mentioned(items(response)) <= opened
        maps = [self.crawl(host) for host in HOSTS]
        self.files = [file for crawled in maps for file in crawled.files]
        for host, crawled in zip(HOSTS, maps, strict=True):
            assert crawled.locs == {url for url in opened if urlsplit(url).netloc == host}
            assert mentioned(crawled.urls) <= opened
        return maps[0].paths


def alternates(url):
    links = url.element.findall("{http://www.w3.org/1999/xhtml}link")
    return {link.get("hreflang"): link.get("href") for link in links}


def mentioned(urls):
    return {loc for url in urls for loc in (url.loc, *alternates(url).values())}
