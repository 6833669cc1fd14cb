"""marks.csv: the teacher's marks, overrides and comments. Grading only ever adds empty cells."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ndkit.errors import FormatError
from ndkit.grader.classroom import spreadsheet
from ndkit.grader.classroom.submissions import Submission
from ndkit.grader.exercise import Exercise

VERSION = 1  # it is the title of the last column


@dataclass
class Entry:
    """What the teacher wrote for one student."""

    marks: dict[str, float] = field(default_factory=dict)  # by question, or "score"
    comments: dict[str, str] = field(default_factory=dict)  # by question, or "" for all


class Marks:
    def __init__(self, path: Path, exercise: Exercise) -> None:
        self.path = path
        self.most = {question.name: question.points for question in exercise.all_questions}
        self.most["score"] = exercise.points
        self.titles = ["student", "id"]
        for question in exercise.written:
            self.titles += [question.name, f"{question.name} comment"]
        self.titles += ["comment", *(question.name for question in exercise.questions), "score"]
        self.table = self._read() if path.exists() else spreadsheet.Table([[]])
        self.entries: dict[str, tuple[str, Entry]] = {}
        for number, row in self.table.body():
            self._add(number, row)
        columns = [self.table.column(question.name) for question in exercise.all_questions]
        if set(columns) == {None} and self._unknown_columns():
            raise FormatError(
                f"{path} has a column for none of {exercise.name}'s questions, so it holds "
                "another exercise's marks. Give each exercise its own --out."
            )

    def _read(self) -> spreadsheet.Table:
        wanted = "a marks file: it needs a column called 'student'"
        found = spreadsheet.read(
            self.path, lambda row, _: "student" in row and len(row) > 1, wanted
        )
        for title in found.header:
            version = re.fullmatch(r"ndkit marks (\d+)", spreadsheet.folded(title))
            if version and int(version[1]) > VERSION:
                raise FormatError(f"{self.path} is from a newer ndkit. Upgrade ndkit to read it.")
        return found

    def _add(self, number: int, row: list[str]) -> None:
        def cell(title: str) -> str:
            return spreadsheet.cell(row, self.table.column(title))

        where, entry = f"{self.path}, row {number}", Entry()
        if "".join(row[len(self.table.header) :]).strip():
            raise FormatError(f"{where} has more cells than the header. Put quotes round commas.")
        for name, most in self.most.items():
            if text := cell(name):
                mark = spreadsheet.number(text)
                if mark is None or mark > most:
                    raise FormatError(
                        f"{where}: {name} is {text!r}. Give a number from 0 to {most:g}."
                    )
                entry.marks[name] = mark
        comments = {name: cell(f"{name} comment") for name in ["", *self.most]}
        entry.comments = {name: text for name, text in comments.items() if text}
        key = _key(cell("student"), cell("id").removesuffix(".0"))
        earlier = self.entries.get(key, ("", Entry()))[1]
        if entry != Entry() and earlier not in (Entry(), entry):
            raise FormatError(f"{where} is a second row for {cell('student')}. Merge the two.")
        if earlier == Entry():
            self.entries[key] = (cell("student"), entry)

    def of(self, submission: Submission) -> Entry:
        return self.entries.get(_key(submission.student, submission.id), ("", Entry()))[1]

    def unused(self, submissions: Sequence[Submission]) -> list[str]:
        """Warnings about what the teacher wrote that counts for no one."""
        keys = {_key(one.student, one.id) for one in submissions}
        warnings = [
            f"{self.path.name} has marks for {student!r}, who has no submission."
            for key, (student, entry) in self.entries.items()
            if key not in keys and entry != Entry()
        ]
        for column, title in self._unknown_columns().items():
            if any(row[column].strip() for _, row in self.table.body()):
                warnings.append(f"{self.path.name}: the column {title!r} is not used.")
        return warnings

    def _unknown_columns(self) -> dict[int, str]:
        comments = [f"{name} comment" for name in self.most]
        known = set(map(spreadsheet.folded, [*self.titles, *comments]))
        titles = enumerate(self.table.header)
        return {column: title for column, title in titles if spreadsheet.folded(title) not in known}

    def extend(self, submissions: Sequence[Submission]) -> None:
        """Add any missing rows and columns. If there are none, the file is not touched."""
        header = self.table.header
        columns = [title for title in self.titles if self.table.column(title) is None]
        new = [one for one in submissions if _key(one.student, one.id) not in self.entries]
        header += columns + [f"ndkit marks {VERSION}"] * (not header)
        for one in new:
            known = {"student": _as_text(one.student), "id": _as_text(one.id)}
            self.table.rows.append(
                spreadsheet.cells(known.get(spreadsheet.folded(title)) for title in header)
            )
        if columns or new:
            self.table.write(self.path)


def _as_text(name: str) -> str:
    """Excel would save 203001234567 as 2.03E+11, and 3-4 as a date, and so lose whose row it is."""
    is_at_risk = re.fullmatch(r"\d[\d\WeE]*", name) and not re.fullmatch(r"\d{1,11}", name)
    return f"'{name}" if is_at_risk else name


def _key(student: str, id: str) -> str:
    """Who a row is for. A spreadsheet may have dropped a leading apostrophe or zeros."""
    text = unicodedata.normalize("NFC", id or student).strip().lstrip("'")
    return "#" * bool(id) + (text.lstrip("0") if text.isdigit() else text)
