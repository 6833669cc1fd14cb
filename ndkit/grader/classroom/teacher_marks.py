"""marks.csv: the teacher's marks, overrides and comments, none of which grading ever changes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ndkit.errors import FormatError, MXNetError
from ndkit.grader.classroom import spreadsheet, stamps
from ndkit.grader.classroom.records import VERSION
from ndkit.grader.classroom.sheet import Sheet
from ndkit.grader.classroom.submissions import Who
from ndkit.grader.exercise import Exercise

# No question can have these titles, as they are not Python names.
CONFIRM, ROWS, STAMP = "confirm?", "gradebook row", f"ndkit marks {VERSION}"
LATE = "late penalty"
_VERSION = re.compile(r"ndkit marks (\d+)")
_YES, _NO = {"yes", "y", "x", "ok", "true", "1"}, {"", "no", "n", "false", "0"}


@dataclass
class Entry:
    """What the teacher wrote for one student."""

    marks: dict[str, float] = field(default_factory=dict)  # by question, or "score"
    comments: dict[str, str] = field(default_factory=dict)  # by question, or "" for all
    is_confirmed: bool = False
    rows: str = ""  # who they are in the gradebook, if their file's name does not say
    lateness: str = ""  # "yes", "no", a share such as "25%", or "" for as their download says

    @property
    def is_late(self) -> bool | None:
        return self.lateness == "yes" if self.lateness in ("yes", "no") else None

    @property
    def penalty(self) -> float | None:
        return share(self.lateness)

    @property
    def typed(self) -> dict[str, float | str]:
        """The marks and comments, by their columns' titles."""
        return {**self.marks, **{_comment(name): text for name, text in self.comments.items()}}

    def cells(self, is_confirmed: bool, work: str) -> dict[str, float | str]:
        """`typed`, and a yes that counts, as the work that it was given for."""
        return self.typed | ({CONFIRM: work} if is_confirmed else {})

    def without(self, titles: Collection[str]) -> "Entry":
        marks = {name: mark for name, mark in self.marks.items() if name not in titles}
        kept = {name: text for name, text in self.comments.items() if _comment(name) not in titles}
        return replace(self, marks=marks, comments=kept)


@dataclass
class Row:
    number: int
    cells: list[str]
    label: str
    who: Who
    entry: Entry
    stamp: str = ""


class Marks:
    def __init__(self, path: Path, exercise: Exercise | Sheet, is_ours: bool) -> None:
        """Unless `is_ours`, a file that is there must show by its header that ndkit began it."""
        self.path, self.most = path, stamps.most_points(exercise)
        self.titles = ["student", "id"]
        for question in exercise.written:
            self.titles += [question.name, _comment(question.name)]
        self.titles += ["comment", *(question.name for question in exercise.questions), "score"]
        self.titles += [LATE, CONFIRM, ROWS, STAMP]
        self.table = self._read(is_ours) if path.exists() else spreadsheet.Table([[]])
        self.rows = [self._row(number, cells) for number, cells in self.table.body()]
        self.is_changed = False
        columns = [self.table.column(question.name) for question in exercise.all_questions]
        if set(columns) == {None} and self._unknown_columns():
            raise FormatError(
                f"{path} has a column for none of {exercise.name}'s questions, so it holds "
                "another exercise's marks. Give each exercise its own --out."
            )
        self._add_columns()

    def _read(self, is_ours: bool) -> spreadsheet.Table:
        if not is_ours and not re.search(rb"(?i)ndkit[ _]marks", self._start()):
            raise MXNetError(
                f"{self.path.parent} holds a {self.path.name} that ndkit did not write. Move it, "
                "or choose another --out."
            )
        wanted = "a marks file: it needs a column called 'student'"
        found = spreadsheet.read(
            self.path, lambda row, _: "student" in row and len(row) > 1, wanted
        )
        for title in found.header:
            version = _VERSION.fullmatch(spreadsheet.folded(title))
            if version and int(version[1]) > VERSION:
                raise FormatError(f"{self.path} is from a newer ndkit. Upgrade ndkit to read it.")
        return found

    def _start(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(2**16)

    def _row(self, number: int, cells: list[str]) -> Row:
        def cell(title: str) -> str:
            return spreadsheet.cell(cells, self.table.column(title))

        where, entry = f"{self.path}, row {number}", Entry(rows=cell(ROWS))
        if "".join(cells[len(self.table.header) :]).strip():
            raise FormatError(f"{where} has more cells than the header. Put quotes round commas.")
        for name, most in self.most.items():
            if text := cell(name):
                mark = spreadsheet.number(text)
                if mark is None or mark > most:
                    raise FormatError(
                        f"{where}: {name} is {text!r}. Give a number from 0 to {most:g}."
                    )
                entry.marks[name] = mark
        comments = {name: cell(_comment(name)) for name in ["", *self.most]}
        entry.comments = {name: text for name, text in comments.items() if text}
        if spreadsheet.folded(cell(CONFIRM)) not in _YES | _NO:
            raise FormatError(f"{where}: {CONFIRM} is {cell(CONFIRM)!r}. Type yes, or nothing.")
        entry.is_confirmed = spreadsheet.folded(cell(CONFIRM)) in _YES
        late = spreadsheet.folded(cell(LATE))
        entry.lateness = "no" if late in _NO - {""} else "yes" if late in _YES - {"1"} else late
        if entry.lateness not in ("", "yes", "no") and share(late) is None:
            raise FormatError(
                f"{where}: {LATE} is {cell(LATE)!r}. Type yes, no, or a share such as 25%."
            )
        label, id = _plain(cell("student")), _plain(cell("id")).removesuffix(".0")
        name = label.removesuffix(f"({id})").strip() if id else label
        return Row(number, cells, label, (name, id), entry, cell(STAMP))

    def _add_columns(self) -> None:
        first = self.table.column("ndkit marks 1")
        if first is not None and not any(row.cells[first].strip() for row in self.rows):
            for cells in self.table.rows[self.table.start :]:
                del cells[first : first + 1]
        missing = [title for title in self.titles if self.table.column(title) is None]
        self.table.header.extend(missing)
        self.table.body()  # which widens the rows
        self.is_changed = bool(missing)

    def rows_of(self, labels: Mapping[Who, str], earlier: Collection[Who] = ()) -> dict[Who, Row]:
        """Each student's row, if they have one. A row is looked up by name and id together, then
        as a spreadsheet may have spoilt them, and only where that leaves one student."""
        ways: list[Callable[[Who, str], object]] = [
            lambda who, _: (_plain(who[0]), who[1]),
            lambda who, _: (_loose(who[0]), _loose(who[1])),
        ]
        indexes = [_index(labels, way) for way in ways]
        by_label = _index(labels, lambda _, label: _loose(label))
        by_id = _index(labels, lambda who, _: _loose(who[1]))
        found: dict[Who, Row] = {}
        strays = []
        for row in self.rows:
            choices = [index[way(row.who, "")] for way, index in zip(ways, indexes, strict=True)]
            choices += [] if row.who[1] else [by_label[_loose(row.label)]]
            fitting = next(filter(None, choices), [])
            if len(fitting) == 1:
                found[fitting[0]] = self._one_of(found.get(fitting[0]), row)
            elif row.who[1]:
                strays.append(row)
        # A student from an `earlier` run was given a row, so its name must have been retyped.
        for row in strays:
            fitting = by_id[_loose(row.who[1])]
            if len(fitting) == 1 and fitting[0] in earlier:
                found.setdefault(fitting[0], row)
        return found

    def _one_of(self, first: Row | None, second: Row) -> Row:
        if first is None or first.entry == Entry():
            return second
        if second.entry not in (Entry(), first.entry):
            raise FormatError(
                f"{self.path}, row {second.number} is a second row for {second.label}. Merge it "
                f"with row {first.number}."
            )
        return first

    def add(self, who: Who, label: str) -> Row:
        row = Row(len(self.table.rows) + 1, [""] * len(self.table.header), label, who, Entry())
        self.table.rows.append(row.cells)
        self.rows.append(row)
        self.name(row, who, label)
        return row

    def name(self, row: Row, who: Who, label: str) -> None:
        self._set(row, "student", spreadsheet.safe(_as_text(label)))
        self._set(row, "id", _as_text(who[1]))

    def stamp(self, row: Row, review: stamps.Review) -> None:
        """A yes was for the version on show when it was typed, so it goes when that does."""
        self._set(row, STAMP, review.stamp)
        if row.entry.is_confirmed and not review.is_confirmed:
            self._set(row, CONFIRM, "")

    def _set(self, row: Row, title: str, text: str) -> None:
        column = self.table.column(title) or 0
        if row.cells[column].strip() != text:
            row.cells[column], self.is_changed = text, True

    def unused(self, used: Collection[Row]) -> list[str]:
        """Notes on what the teacher wrote that counts for no one."""
        numbers, whos = {row.number for row in used}, {row.who for row in used}
        notes = [
            f"{self.path.name} has marks for {row.label!r}, who has no submission."
            for row in self.rows
            if row.number not in numbers and row.who not in whos and row.entry.typed
        ]
        for column, title in self._unknown_columns().items():
            if any(row.cells[column].strip() for row in self.rows):
                notes.append(f"{self.path.name}: the column {title!r} is not used.")
        return notes

    def _unknown_columns(self) -> dict[int, str]:
        known = set(map(spreadsheet.folded, [*self.titles, *map(_comment, self.most)]))
        titles = enumerate(self.table.header)
        return {column: title for column, title in titles if spreadsheet.folded(title) not in known}


def share(text: str) -> float | None:
    """0.1 for "10%", and None for anything but a percentage from 0 to 100."""
    text = spreadsheet.folded(text)
    number = spreadsheet.number(text[:-1].strip()) if text.endswith("%") else None
    return number / 100 if number is not None and number <= 100 else None


def _comment(name: str) -> str:
    return f"{name} comment".strip()


def _index(labels: Mapping[Who, str], key: Callable[[Who, str], object]) -> dict[object, list[Who]]:
    index = defaultdict(list)
    for who, label in labels.items():
        index[key(who, label)].append(who)
    return index


def _as_text(name: str) -> str:
    """Excel would save 203001234567 as 2.03E+11, 007 as 7 and 3-4 as a date, and so lose whose row
    it is."""
    is_at_risk = re.fullmatch(r"\d[\d\WeE]*", name) and not re.fullmatch(r"[1-9]\d{0,10}", name)
    return f"'{name}" if is_at_risk else name


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().lstrip("'")


def _loose(text: str) -> str:
    text = " ".join(_plain(text).casefold().split())
    return str(int(text)) if text.isdecimal() else text
