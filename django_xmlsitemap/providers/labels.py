"""What people call a provider."""

import re
from typing import Any

from django.utils.text import capfirst

from django_xmlsitemap.providers import registry


def provider_name(name: str) -> Any:
    """Return what people call a provider's pages. It may be lazy, to be translated when shown."""
    provider = registry.get(name)
    return provider.verbose_name if provider else capfirst(re.sub(r"[-_]", " ", name))
