from django.contrib.sites.models import Site


def site_by_host(get_response):
    """Serve two sites from one process. Without SITE_ID, django CMS ignores CMS_LANGUAGES."""

    def middleware(request):
        other = request.get_host() == "other.example"
        request.site = Site.objects.get(pk=2) if other else Site.objects.get_current()
        return get_response(request)

    return middleware
