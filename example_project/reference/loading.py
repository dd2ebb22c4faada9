"""Load the command reference from a CSV file."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import connection, transaction

from django_xmlsitemap import invalidate
from reference.models import Command, Platform

COLUMNS = ["id", "language", "platform", "name", "created", "updated", "revision"]
_SEPARATORS = ",;\t|"
# A title or some notes may come before the header.
_LAST_HEADER_LINE = 20


class UnreadableFileError(Exception):
    """The file as a whole cannot be used. Nothing was loaded."""


@dataclass(frozen=True, kw_only=True)
class Report:
    loaded: int
    problems: list[str]


def load(path: Path) -> Report:
    """Add or update a page for each good row, matched by ``id``, and name each bad row."""
    owners = {
        tuple(address): source_id
        for source_id, *address in Command.objects.values_list(
            "source_id", "language", "platform__name", "name"
        )
    }
    lines: dict[int, int] = {}
    commands, problems = [], []
    for line, header, cells in _rows(path):
        try:
            command = _parse(header, cells)
            address = (command.language, command.platform.name, command.name)
            if command.source_id in lines:
                raise ValueError(f"id {command.source_id} repeats line {lines[command.source_id]}")
            if owners.setdefault(address, command.source_id) != command.source_id:
                raise ValueError(f"another page is already at /{'/'.join(address)}/")
        except ValueError as error:
            problems.append(f"line {line}: {error}")
        else:
            lines[command.source_id] = line
            commands.append(command)
    _store(commands)
    return Report(loaded=len(commands), problems=problems)


def _read(path: Path) -> str:
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        return data.decode("utf-8-sig")
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableFileError(f"Cannot read {path}: {error}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableFileError(f"{path}, line {line}: not UTF-8. Save it as UTF-8.") from error


def _rows(path: Path) -> Iterator[tuple[int, list[str], list[str]]]:
    lines = io.StringIO(_read(path), newline="").readlines()
    start, separator, header = _find_header(path, lines)
    reader = csv.reader(lines[start:], delimiter=separator, strict=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield start + reader.line_num, header, cells
    except csv.Error as error:
        raise UnreadableFileError(f"{path}, line {start + reader.line_num}: {error}") from error


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the number of the line that names the columns, its separator, and the names."""
    missing = COLUMNS
    for number, line in enumerate(lines[:_LAST_HEADER_LINE], start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator))
            header = [name.strip().lower() for name in cells]
            lacking = [name for name in COLUMNS if name not in header]
            if not lacking:
                return number, separator, header
            missing = min(missing, lacking, key=len)
    raise UnreadableFileError(
        f"{path} lacks the columns {', '.join(missing)}. "
        f"A line above the rows must name these: {','.join(COLUMNS)}"
    )


def _parse(header: list[str], cells: list[str]) -> Command:
    # Spreadsheets add and drop empty cells at the end of a line.
    if any(cells[len(header) :]) or len(cells) <= max(map(header.index, COLUMNS)):
        raise ValueError(f"{len(cells)} cells, but the header has {len(header)}")
    row = dict(zip(header, cells, strict=False))
    if empty := [name for name in COLUMNS if not row[name]]:
        raise ValueError(f"{empty[0]} is empty")

    def clean(column: str, model: type[Command | Platform], field: str) -> object:
        try:
            return model._meta.get_field(field).clean(row[column], None)
        except ValidationError as error:
            raise ValueError(f"{column} {row[column]!r}: {error.messages[0]}") from error

    return Command(
        source_id=clean("id", Command, "source_id"),
        platform=Platform(name=clean("platform", Platform, "name")),
        **{name: clean(name, Command, name) for name in ["language", "name", "revision"]},
        **{name: _moment(name, row[name]) for name in ["created", "updated"]},
    )


def _moment(column: str, text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{column} {text!r}: Use a time like 2024-05-31T09:30:00Z.") from error


@transaction.atomic
def _store(commands: list[Command]) -> None:
    names = sorted({command.platform.name for command in commands})
    platforms = {name: Platform.objects.get_or_create(name=name)[0] for name in names}
    for command in commands:
        command.platform = platforms[command.platform.name]
    # MySQL finds the conflicting key by itself, and refuses to be told.
    named_key = connection.features.supports_update_conflicts_with_target
    Command.objects.bulk_create(
        commands,
        batch_size=1000,
        update_conflicts=True,
        unique_fields=["source_id"] if named_key else None,
        update_fields=["language", "platform", "name", "created", "updated", "revision"],
    )
    # bulk_create() sends no signal.
    invalidate(Command)
