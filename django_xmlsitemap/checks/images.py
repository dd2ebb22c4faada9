"""The check of a provider's `image_fields`."""

from collections.abc import Iterator

from django_xmlsitemap.checks.messages import suggestion
from django_xmlsitemap.providers import images, relations
from django_xmlsitemap.providers.base import ModelProvider


def image_faults(provider: type[ModelProvider]) -> Iterator[tuple[str, str, str]]:
    """Yield a code, a text and a hint for each path that leads to no image."""
    for path in provider.image_fields:
        if images.field_at(provider.model, path):
            continue
        hops = list(relations.hops(provider.model, path))
        end, start = provider.model, ""
        if hops:
            end, start = hops[-1].field.related_model, f"{hops[-1].far}__"
        known = [f"{start}{f.name}" for f in end._meta.concrete_fields if images.holds_image(f)]
        known += [
            f"{start}{relation.name}__{field.name}"
            for relation in end._meta.get_fields()
            if isinstance(relation.related_model, type)
            and not (hops and relation is hops[-1].field.remote_field)
            for field in relation.related_model._meta.concrete_fields
            if images.holds_image(field)
        ]
        hint = suggestion(path, known) if known else "Give the images in urls_for(obj) instead."
        yield "E104", f"in image_fields, {path!r} is not a file, image or URL field.", hint
