"""Making a file to import from the teacher's own export from Canvas or Moodle.

Both systems take each cell that differs from theirs as a change, even one that is only out of date.
So the file holds nothing but the final marks, and what says whose they are.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ndkit.errors import FormatError
from ndkit.grader.classroom import spreadsheet
from ndkit.grader.classroom.matching import Matcher, Person
from ndkit.grader.classroom.teacher_marks import ROWS
from ndkit.grader.classroom.totals import Result

NAME = "gradebook.csv"
MOODLE_SKIPS = (
    "Moodle silently skips everyone who was graded there after the worksheet was downloaded, as by "
    "an earlier import. To correct marks, download a new worksheet first, or tick 'Allow updating "
    "records that have been modified more recently' when you upload."
)

# Moodle translates its headers and the word Participant, so its worksheet is known by its shape.
_PARTICIPANT = re.compile(r"\s*([^\d,;\t]+?)(\d+)\s*")
_ASSIGNMENT = re.compile(r"(.*)\(\d+\)\s*")
_CANVAS_LOGINS = ["sis user id", "sis login id", "integration id"]
_CANVAS_IDENTITY = ["student", "lastname", "firstname", "id", *_CANVAS_LOGINS]
_CANVAS_IDENTITY += ["root account", "section"]
_CANVAS_TOTALS = re.compile(r"(current|final|override) (score|points|grade)")
# A title may have these, and numbers, round the exercise's name. A quiz or an exam may not.
_COURSEWORK = {"assignment", "ex", "exercise", "homework", "hw", "lab", "week"}

Row = list[str]


def _is_canvas(header: Row) -> bool:
    return "id" in header and ("student" in header or "lastname" in header)


def _is_header(row: Row, below: Row) -> bool:
    is_moodle = any(map(_PARTICIPANT.fullmatch, below[:1])) and sum(map(bool, row)) > 2
    return _is_canvas(row) or {"identifier", "grade"} <= set(row) or is_moodle


class Gradebook:
    """Reading it finds the column, so that a wrong file is refused before any grading."""

    def __init__(self, path: Path, exercise_name: str, title: str | None = None) -> None:
        wanted = "a Canvas gradebook export or a Moodle grading worksheet"
        self.path, self.table = path, spreadsheet.read(path, _is_header, wanted)
        self.is_canvas = _is_canvas(list(map(spreadsheet.folded, self.table.header)))
        rows = [row for _, row in self.table.body()]
        for number, row in self.table.body():
            if "".join(row[len(self.table.header) :]).strip():
                raise FormatError(f"{path}, row {number} has more cells than the header.")
        if self.is_canvas:
            self.column = self._canvas_column(title, exercise_name)
            possible = [row for row in rows if self._is_points_possible(row)]
            self.maximum = possible[0][self.column].strip() if possible else ""
            self.rows = [row for row in rows if row not in possible and self._person(row).name]
        else:
            self.rows = [row for row in rows if self._identifier(row)]
            self.column, self.maximum = self._moodle_column(title)
        if not self.rows:
            raise FormatError(f"{path} lists no students. Export it again.")
        if self.maximum and spreadsheet.number(self.maximum) is None:
            raise FormatError(
                f"{path}: {self.table.header[self.column]!r} is out of {self.maximum!r}, which is "
                "not a number. Name another column with --column."
            )

    def _is_points_possible(self, row: Row) -> bool:
        """In any language, it is the row with a number that is no student's."""
        is_no_ones = not any(self._cell(row, title) for title in ["id", "section", *_CANVAS_LOGINS])
        is_named = "points possible" in map(spreadsheet.folded, row)
        return is_named or (is_no_ones and spreadsheet.number(row[self.column]) is not None)

    def _canvas_column(self, title: str | None, exercise_name: str) -> int:
        header = list(map(spreadsheet.folded, self.table.header))
        titled = {
            n: found[1] for n, text in enumerate(header) if (found := _ASSIGNMENT.match(text))
        }
        others = {
            n: text
            for n, text in enumerate(header)
            if text not in _CANVAS_IDENTITY and not _CANVAS_TOTALS.search(text)
        }
        wanted = spreadsheet.folded(title or exercise_name)
        same = [n for n, text in (others | titled).items() if wanted in (header[n], text.strip())]
        if title:
            similar = [n for n in titled if re.search(rf"\b{re.escape(wanted)}\b", header[n])]
        else:
            similar = [n for n, text in titled.items() if _is_title_of(wanted, text)]
        columns = same or similar
        if len(columns) != 1:
            choices = ", ".join(repr(self.table.header[n]) for n in titled) or "none: add one"
            raise FormatError(
                f"Which column of {self.path} is for {title or exercise_name}? Name it with "
                f"--column. Its assignments are {choices}."
            )
        return columns[0]

    def _moodle_column(self, title: str | None) -> tuple[int, str]:
        """Grade, and the maximum. In any language, that is the next column, and never varies."""
        maxima = [
            n
            for n in range(2, len(self.table.header))
            if len(values := {spreadsheet.number(row[n]) for row in self.rows}) == 1
            and values.pop()
        ]
        column = self.table.column(title or "grade")
        if column is None and not title:
            fitting = [n - 1 for n in maxima if n + 1 not in maxima]
            column = fitting[0] if len(fitting) == 1 else None
        named = self.table.column("maximum grade")
        is_before_maximum = column is not None and (not title or column + 1 in maxima)
        if column is None or not is_before_maximum or any(_is_text(r[column]) for r in self.rows):
            raise FormatError(
                f"Which column of {self.path} takes a numeric grade? Name it with --column. Its "
                f"columns are {', '.join(map(repr, self.table.header))}."
            )
        maximum = column + 1 if named is None else named
        if named is not None and self.rows and named not in maxima:
            raise FormatError(f"{self.path}: Maximum Grade must be the same number in every row.")
        return column, self.rows[0][maximum].strip() if maximum in maxima else ""

    def _cell(self, row: Row, title: str) -> str:
        return spreadsheet.cell(row, self.table.column(title))

    def _identifier(self, row: Row) -> re.Match[str] | None:
        return _PARTICIPANT.fullmatch(row[self.table.column("identifier") or 0])

    def _person(self, row: Row) -> Person:
        if self.is_canvas:
            split = f"{self._cell(row, 'lastname')} {self._cell(row, 'firstname')}".strip()
            id = self._cell(row, "id").removesuffix(".0")
            logins = [self._cell(row, title) for title in _CANVAS_LOGINS]
            return Person(id, self._cell(row, "student") or split or id, _with_locals(logins))
        found, group = self._identifier(row), self.table.column("group")
        assert found
        name = self._cell(row, "full name") or row[1].strip()
        logins = [self._cell(row, "id number"), *(text.strip() for text in row if "@" in text)]
        # Where the title is translated, any column from the name to the grade may be the group.
        groups = [row[group]] if group is not None else row[2 : self.column]
        return Person(found[2], name, _with_locals(logins), found[1], tuple(groups))

    def fill(
        self, results: Sequence[Result], full_marks: float
    ) -> tuple[spreadsheet.Table, list[str]]:
        """The file to import, and what the teacher should know of it."""
        people = list(map(self._person, self.rows))
        matcher = Matcher(people, not self.is_canvas and self.table.column("group") is not None)
        claims, lists = defaultdict[int, list[Result]](list), defaultdict[str, list[str]](list)
        for result in results:
            typed = result.teacher.rows
            rows = matcher.rows_typed(typed) if typed else matcher.rows_of(result.student)
            for position in rows:
                claims[position].append(result)
            if not rows:
                what = f"No single row fits them; name it under {ROWS!r} in marks.csv"
                lists[what].append(result.student.label)
        filled, names = [], Counter(person.name for person in people)
        for position, (row, person) in enumerate(zip(self.rows, people, strict=True)):
            own = [result for result in claims[position] if result.teacher.rows] or claims[position]
            name = person.name if names[person.name] == 1 else f"{person.name} ({person.id})"
            if len(claims[position]) > 1:
                labels = " and ".join(result.student.label for result in claims[position])
                lists["More than one submission fits"].append(f"{name} ({labels})")
            if why := self._why_left_out(row, own):
                lists[why].append(name)
                continue
            filled.append(self._filled(row, own[0], full_marks))
            before, after = (spreadsheet.number(one[self.column]) for one in (row, filled[-1]))
            if row[self.column].strip() and before != after:
                change = f"{name} ({row[self.column].strip()} to {filled[-1][self.column]})"
                lists["Importing replaces an earlier grade"].append(change)
        title = self.table.header[self.column]
        notes = [f"{NAME} has final marks for {len(filled)} of {len(people)} in {title!r}."]
        if not spreadsheet.number(self.maximum):
            notes.append(f"That column has no maximum, so scores are out of {full_marks:g}.")
        elif spreadsheet.number(self.maximum) != round(full_marks, 9):
            notes.append(f"Scores were scaled to the gradebook's maximum, {self.maximum}.")
        notes += [f"{what}: {'; '.join(who)}." for what, who in lists.items()]
        notes += [] if self.is_canvas else [MOODLE_SKIPS]
        return self._narrowed(filled, any("" in one.teacher.comments for one in results)), notes

    def _why_left_out(self, row: Row, results: list[Result]) -> str:
        if len(results) != 1:
            return "Left out, with no single submission"
        if spreadsheet.folded(row[self.column]) == "ex":
            return "Left out, as they are excused"
        if spreadsheet.folded(self._cell(row, "grade can be changed")) == "no":
            return "Left out, as Moodle has locked their grade"
        return "Left out, as their mark is not final" if results[0].final_mark is None else ""

    def _filled(self, row: Row, result: Result, full_marks: float) -> Row:
        assert result.final_mark is not None
        row, scale = list(row), (spreadsheet.number(self.maximum) or full_marks) / full_marks
        text = f"{result.final_mark * scale:.2f}".rstrip("0").rstrip(".")
        has_comma = re.search(r",\d{1,2}$", self.maximum)
        row[self.column] = text.replace(".", ",") if has_comma else text
        comments = self.table.column("feedback comments")
        if comments is not None and "" in result.teacher.comments:  # Moodle reads it as HTML
            row[comments] = spreadsheet.safe(html.escape(result.teacher.comments[""], quote=False))
        return row

    def _narrowed(self, rows: list[Row], has_comments: bool) -> spreadsheet.Table:
        """Canvas needs no Points Possible row, and would import that too. Moodle skips a row that
        is out of date by itself, and imports no column but the grade and the comments."""
        titles = list(map(spreadsheet.folded, self.table.header))
        if self.is_canvas:
            kept = [n for n, title in enumerate(titles) if title in _CANVAS_IDENTITY]
            kept.append(self.column)
        else:
            kept = [n for n, one in enumerate(titles) if has_comments or one != "feedback comments"]
        narrow = [[row[n] for n in kept] for row in [self.table.header, *rows]]
        return spreadsheet.Table(narrow, 0, self.table.delimiter, self.table.encoding)


def _is_title_of(exercise_name: str, title: str) -> bool:
    words, name = (re.findall(r"\d+|[^\W\d]+", text) for text in (title, exercise_name))
    for start in range(len(words)):
        if name and words[start : start + len(name)] == name:
            rest = words[:start] + words[start + len(name) :]
            is_a_part = any(map(str.isdigit, words[start + len(name) :][:1]))  # as in Flips 2
            return not is_a_part and all(word in _COURSEWORK or word.isdigit() for word in rest)
    return False


def _is_text(text: str) -> bool:
    return any(map(str.isalpha, text)) and spreadsheet.number(text) is None


def _with_locals(logins: list[str]) -> list[str]:
    return logins + [login.partition("@")[0] for login in logins if "@" in login]
