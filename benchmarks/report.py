"""Figures as text, and rows as a Markdown table."""

from collections.abc import Sequence


def table(head: Sequence[str], *rows: Sequence[str]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _significant(value: float, digits: int) -> str:
    text = f"{value:#.{digits}g}"
    return f"{float(text):,.0f}" if float(text) >= 10 ** (digits - 1) else text


def ratio(value: float) -> str:
    return _significant(value, 2)


def duration(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{_significant(seconds, 3)} s"
    return f"{_significant(seconds * 1000, 3)} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def comparison(title: str, *rows: tuple[str, float, str, float]) -> str:
    """Each row has the work, our seconds, what they are compared with, and its seconds."""
    return table(
        [title, "Ours", "Against", "Theirs", "Times as fast"],
        *(
            [work, duration(ours), peer, duration(theirs), ratio(theirs / ours)]
            for work, ours, peer, theirs in rows
        ),
    )
