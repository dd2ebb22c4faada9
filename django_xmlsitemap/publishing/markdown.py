"""Keeps one line of text, or a URL, from being read as Markdown.

Readers of llms.txt often find links by a regular expression that ends a title at the first "]" and
a URL at the first ")". So those are replaced, where a backslash would do for CommonMark.
"""

import re

# Only what could be markup is escaped, as a language model reads the source.
_MARKUP = re.compile(
    r"""
    [\\`*<>~]
    | (?<![^\W_])_ | _(?![^\W_])  # Inside a word, an underscore is text.
    | (?<!\S)\# | ^[-+]
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?!\S)")
_ENTITY = re.compile(r"&(?=#?\w+;)")


def text(line: str) -> str:
    """Return a line as the content of a heading, a quotation or a link."""
    line = _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))
    return _ENTITY.sub("&amp;", line).replace("[", "&#91;").replace("]", "&#93;")


def link(label: str, url: str) -> str:
    """Return a link to a resolved URL."""
    target = _ENTITY.sub("&amp;", url).replace("(", "%28").replace(")", "%29")
    return f"[{text(label)}]({target})"
