"""CSV files that a teacher opens, edits and saves in a spreadsheet."""

import codecs
import csv
import functools
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ndkit.errors import FormatError

MAX_BYTES = 50 * 2**20


@dataclass
class Table:
    """All of a file's rows, so that it can be written back as it came."""

    rows: list[list[str]]
    start: int = 0  # the header's index
    delimiter: str = ","
    encoding: str = "utf-8-sig"  # without the mark, Excel garbles Chinese names

    @property
    def header(self) -> list[str]:
        return self.rows[self.start]

    def column(self, title: str) -> int | None:
        titles = [folded(cell) for cell in self.header]
        if titles.count(folded(title)) > 1:
            raise FormatError(f"Two columns are called {title!r}. Rename or remove one.")
        return titles.index(folded(title)) if folded(title) in titles else None

    def body(self) -> list[tuple[int, list[str]]]:
        """The rows under the header that are not empty, at full width, with their numbers."""
        found = []
        for number, row in enumerate(self.rows[self.start + 1 :], self.start + 2):
            if "".join(row).strip():
                row += [""] * (len(self.header) - len(row))
                found.append((number, row))
        return found

    def write(self, path: Path) -> None:
        with path.open("w", encoding=self.encoding, newline="") as file:
            csv.writer(file, delimiter=self.delimiter).writerows(self.rows)


def read(path: Path, is_header: Callable[[list[str], list[str]], bool], wanted: str) -> Table:
    """The table whose header is the first row to pass `is_header(row, next_row)`, in lower case."""
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"{path} is over {MAX_BYTES // 2**20} MB, too large for a class list.")
    content = path.read_bytes()
    encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise FormatError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    for delimiter in ",;\t":
        try:
            lines = io.StringIO(text, newline="")
            rows = list(csv.reader(lines, delimiter=delimiter))
        except csv.Error as error:
            raise FormatError(f"{path} is not a CSV file: {error}.") from None
        filled = [(n, list(map(folded, row))) for n, row in enumerate(rows[:50]) if any(row)]
        for (start, row), (_, below) in zip(filled, [*filled[1:], (0, [])], strict=False):
            if is_header(row, below):
                return Table(rows, start, delimiter, encoding)
    raise FormatError(f"{path} is not {wanted}, with commas, semicolons or tabs between columns.")


@functools.lru_cache(maxsize=4096)
def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def number(text: str) -> float | None:
    """A mark, with a decimal point or comma, or None if the text is something else."""
    text = folded(text).removeprefix("'")
    if grouped := re.fullmatch(r"\d{1,3}([.,' ])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", text):
        text = text.replace(grouped[1], "")  # 1,000.00 or 1.000,00
    is_number = re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", text)
    return float(text.replace(",", ".")) if is_number else None


def safe(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return "'" + text if re.match(r"\s*[=+\-@]|[\t\r]", text) else text


def cells(values: Iterable[str | float | None]) -> list[str]:
    return [safe(v) if isinstance(v, str) else "" if v is None else f"{v:g}" for v in values]


def cell(row: Sequence[str], column: int | None) -> str:
    return "" if column is None else row[column].strip()
