from modeltranslation.translator import TranslationOptions, register

from tests.stacks.library.models import Event


@register(Event)
class EventOptions(TranslationOptions):
    fields = ["slug"]
