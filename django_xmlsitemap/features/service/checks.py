"""Checks of API_TOKENS. No message shows a token."""

from collections.abc import Iterator

from django.core.checks import CheckMessage

from django_xmlsitemap.checks.messages import message, static_sites, suggestion
from django_xmlsitemap.checks.settings import is_usable
from django_xmlsitemap.conf import settings
from django_xmlsitemap.features.service import tokens

_KEYS = ("TOKEN", "SITES")
_SHORTEST = 20
_MAKE_ONE = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


def check_tokens() -> list[CheckMessage]:
    """Report tokens that cannot work, are easy to guess, or name no site."""
    if not is_usable("API_TOKENS"):
        return []
    found: list[CheckMessage] = []
    owners: dict[str, str] = {}
    for name, options in settings.API_TOKENS.items():
        where = f"API_TOKENS[{name!r}]"
        found += [
            message("E601", f"{where} has the unknown key {key!r}.", suggestion(key, _KEYS))
            for key in options
            if key not in _KEYS
        ]
        if not tokens.is_token(token := options.get("TOKEN")):
            text = f"{where} needs a TOKEN of ASCII text, with no space or line break."
            found.append(message("E602", text, _MAKE_ONE))
        elif (owner := owners.setdefault(token, where)) != where:
            found.append(message("E602", f"{where} has the same TOKEN as {owner}.", _MAKE_ONE))
        elif len(token) < _SHORTEST:
            text = f"The TOKEN of {where} has fewer than {_SHORTEST} characters."
            found.append(message("W601", text, _MAKE_ONE))
        found += _check_sites(where, options.get("SITES"))
    return found


def _check_sites(where: str, named: object) -> Iterator[CheckMessage]:
    if named == tokens.ALL_SITES:
        return
    if not (tokens.is_site_list(named) and named):
        hint = (
            f'List names or base URLs of sites, as in ["default"], or write "{tokens.ALL_SITES}".'
        )
        yield message("E603", f"{where} has no list of SITES.", hint)
    elif sites := static_sites():
        for item in named:
            if not tokens.find_site(item, sites):
                hint = suggestion(item, [site.name for site in sites])
                yield message("E603", f"{where} names the unknown site {item!r}.", hint)
