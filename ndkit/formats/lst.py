"""The two text files that go with a .rec. Both have one line for each picture, split by tabs.

A line of a .lst is: id, one or more labels, path. A line of an .idx is: key, byte offset.
"""

import math
import os
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ndkit.errors import FormatError

Key = TypeVar("Key")


class Entry(NamedTuple):
    """One line of a .lst. The path is relative to the folder of pictures."""

    id: int
    labels: tuple[float, ...]
    path: str


def read(path: str | os.PathLike[str]) -> list[Entry]:
    """The entries of a .lst file. There is at least one, and all have equally many labels."""
    entries: list[Entry] = []
    for place, fields in _rows(path):
        entry = _entry(place, fields)
        if entries and len(entry.labels) != len(entries[0].labels):
            raise FormatError(
                f"{place} has {len(entry.labels)} labels, but the first line has "
                f"{len(entries[0].labels)}. Give every picture the same number."
            )
        entries.append(entry)
    if not entries:
        raise FormatError(f"{path} lists no pictures.")
    return entries


def line(entry: Entry) -> str:
    """An entry as a line of a .lst file."""
    if any(character in entry.path for character in "\t\r\n"):
        raise FormatError(f"A .lst cannot hold the tab or line break in {entry.path!r}. Rename it.")
    return "\t".join([str(entry.id), *map(_written, entry.labels), entry.path]) + "\n"


def _written(label: float) -> str:
    """Six decimals, as im2rec writes, unless float32 would then hold another number."""
    text = f"{label:f}"
    is_same = float(text) == label or np.float32(text) == np.float32(label)
    return text if is_same else str(np.float32(label))


def read_index(
    path: str | os.PathLike[str], key_type: Callable[[str], Key]
) -> list[tuple[Key, int]]:
    """The key and the byte offset on each line of an .idx file."""
    pairs = []
    for place, fields in _rows(path):
        try:
            text, offset_text = fields
            key, offset = key_type(text), int(offset_text)
        except ValueError:
            raise _bad_line(place, fields, "a key and a byte offset") from None
        if not 0 <= offset < 2**63:
            raise FormatError(f"{place}: {offset} cannot be a byte offset. Pack the file again.")
        pairs.append((key, offset))
    return pairs


def _entry(place: str, fields: list[str]) -> Entry:
    try:
        number, first_label, *more_labels, path = fields
        labels = tuple(map(float, [first_label, *more_labels]))
        entry = Entry(int(number), labels, path.replace("\\", "/"))
    except ValueError:
        raise _bad_line(place, fields, "an id, labels such as 3 or 0.5, and a path") from None
    if not 0 <= entry.id < 2**64 or not all(map(math.isfinite, labels)):
        raise _bad_line(place, fields, "an id from 0 to 2**64 - 1, finite labels and a path")
    for label, text in zip(labels, [first_label, *more_labels], strict=True):
        if abs(label) >= 2**53 and label != Decimal(text):
            raise FormatError(f"{place}: the label {text} has too many digits. Use a smaller one.")
    return entry


def _rows(path: str | os.PathLike[str]) -> Iterator[tuple[str, list[str]]]:
    """Each line that is not blank: its place, for messages, and its fields."""
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            for number, text in enumerate(file, start=1):
                if text.strip():
                    yield f"{path}, line {number}", list(map(_bare, text.strip().split("\t")))
    except UnicodeDecodeError as error:
        raise FormatError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise FormatError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def _bare(field: str) -> str:
    """A field without spaces round it, or the quotes that a spreadsheet may add."""
    field = field.strip()
    return field[1:-1].replace('""', '"') if field[:1] == field[-1:] == '"' else field


def _bad_line(place: str, fields: list[str], wanted: str) -> FormatError:
    found = "\t".join(fields)[:120]
    return FormatError(
        f"{place}: expected {wanted}, with tabs between them, but found {found!r}. "
        "The file has no title or header line."
    )
