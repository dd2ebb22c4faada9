"""Writes CSV in which a spreadsheet finds no formula, whatever it takes for the separator.

A cell that starts with "=" is run as a formula. So is the end of the title "Sale;=1+1" where ";"
separates cells, as it does in much of Europe. Quotes do not help: such a reader takes the row
`1,"Sale;=1+1"` for the two cells `1,"Sale` and `=1+1"`.
"""

import csv
import re
from collections.abc import Iterable
from io import StringIO
from urllib.parse import quote

# Excel also takes the signs in their full-width forms.
_FORMULA = r"""(?=[\s"]*[-+=@\uff0d\uff0b\uff1d\uff20])"""
_AT_START = re.compile(rf"^(?=[\t\r\n])|^{_FORMULA}")
_AFTER_SEPARATOR = re.compile(rf"[;\t\r\n]{_FORMULA}")


def csv_text(rows: Iterable[Iterable[object]], line_end: str = "\n") -> str:
    """Return some rows as CSV."""
    text = StringIO()
    csv.writer(text, lineterminator=line_end).writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    if cell.startswith(("http://", "https://")):
        # An apostrophe would make it another page's address.
        return _AFTER_SEPARATOR.sub(lambda separator: quote(separator[0]), cell)
    return _AT_START.sub("'", _AFTER_SEPARATOR.sub(r"\g<0>'", cell))
