"""Filling the scores into the teacher's own export from Canvas or Moodle. Nothing else changes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ndkit.errors import FormatError
from ndkit.grader.classroom import spreadsheet
from ndkit.grader.classroom.submissions import Submission
from ndkit.grader.classroom.totals import Result

# Moodle translates its headers and the word Participant, so its worksheet is known by its shape.
_PARTICIPANT = re.compile(r"\s*[^\d,;\t]+?(\d+)\s*")
_ASSIGNMENT = re.compile(r"(.*)\(\d+\)\s*")
_CANVAS_NAMES = ["student", "id", "sis user id", "sis login id", "integration id"]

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
            possible = [row for row in rows if "points possible" in map(spreadsheet.folded, row)]
            self.maximum = possible[0][self.column] if possible else ""
            self.rows = [row for row in rows if row not in possible and any(self._names(row))]
        else:
            self.rows = [row for row in rows if self._id(row)]
            self.column, self.maximum = self._moodle_column(title)

    def _canvas_column(self, title: str | None, exercise_name: str) -> int:
        header = self.table.header
        if title and (exact := self.table.column(title)) is not None:
            return exact
        titled = {
            n: found[1] for n, text in enumerate(header) if (found := _ASSIGNMENT.match(text))
        }
        wanted = spreadsheet.folded(title or exercise_name)
        same = [
            n for n, text in enumerate(header) if spreadsheet.folded(titled.get(n, text)) == wanted
        ]
        similar = [n for n in titled if wanted in spreadsheet.folded(header[n])]
        columns = same or similar or ([] if title else list(titled))
        if len(columns) != 1:
            choices = ", ".join(repr(header[n]) for n in titled) or "none: add one"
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
            if len({row[n] for row in self.rows}) == 1 and spreadsheet.number(self.rows[0][n])
        ]
        column = self.table.column(title or "grade")
        if column is None and not title:
            fitting = [n - 1 for n in maxima if n + 1 not in maxima]
            column = fitting[0] if len(fitting) == 1 else None
        if column is None or any(self._is_text(row[column]) for row in self.rows):
            raise FormatError(
                f"Which column of {self.path} takes a numeric grade? Name it with --column. Its "
                f"columns are {', '.join(map(repr, self.table.header))}."
            )
        named = self.table.column("maximum grade")
        maximum = column + 1 if named is None else named
        if named is not None and named not in maxima:
            raise FormatError(f"{self.path}: Maximum Grade must be the same number in every row.")
        return column, self.rows[0][maximum] if maximum in maxima else ""

    @staticmethod
    def _is_text(text: str) -> bool:
        return any(map(str.isalpha, text))

    def _cell(self, row: Row, title: str) -> str:
        return spreadsheet.cell(row, self.table.column(title))

    def _id(self, row: Row) -> str:
        if self.is_canvas:
            return self._cell(row, "id").removesuffix(".0")
        found = _PARTICIPANT.fullmatch(row[self.table.column("identifier") or 0])
        return found[1] if found else ""

    def _names(self, row: Row) -> list[str]:
        """The row's name, then whatever else a teacher might call that student's file."""
        if self.is_canvas:
            split = f"{self._cell(row, 'lastname')} {self._cell(row, 'firstname')}".strip()
            names = [split, *(self._cell(row, title) for title in _CANVAS_NAMES)]
        else:
            names = [self._cell(row, "full name") or row[1], self._cell(row, "id number")]
            names += [self._id(row), *(text.strip() for text in row if "@" in text)]
        return list(filter(None, names + [name.split("@")[0] for name in names if "@" in name]))

    def _index(self) -> dict[tuple[str, str], set[int]]:
        index = defaultdict(set)
        for position, row in enumerate(self.rows):
            index["id", self._id(row)].add(position)
            index["group", _letters(self._cell(row, "group"))].add(position)
            for spelling in (one for name in self._names(row) for one in _spellings(name)):
                index["name", spelling].add(position)
        return {key: positions for key, positions in index.items() if key[1]}

    def fill(self, results: Sequence[Result], full_marks: float, out: Path) -> list[str]:
        """Write the filled copy to `out`, and return what the teacher should know of it."""
        index, claims = self._index(), defaultdict(list)
        unmatched = []
        for result in results:
            positions = _rows_of(result.submission, index)
            unmatched += [] if positions else [result]
            for position in positions:
                claims[position].append(result)
        lists = defaultdict(list)
        for position, row in enumerate(self.rows):
            if len(claims[position]) > 1:
                unmatched += claims[position]
            outcome = self._fill_row(row, claims[position], full_marks)
            lists[outcome].append(self._names(row)[0])
        lists["Submissions with no single matching row"] = [r.submission.student for r in unmatched]
        self.table.write(out)
        notes = [f"{out.name}: filled in the column {self.table.header[self.column]!r}."]
        if spreadsheet.number(self.maximum) not in (None, 0, full_marks):
            notes.append(f"Scores were scaled to the gradebook's maximum, {self.maximum}.")
        if waiting := sum(bool(result.unmarked) for result in results):
            notes.append(
                f"DO NOT IMPORT {out.name} YET: it has no points for written answers that you "
                f"have not marked, so scores may be too low. Students affected: {waiting}."
            )
        return notes + [f"{what}: {'; '.join(who)}" for what, who in lists.items() if what and who]

    def _fill_row(self, row: Row, results: list[Result], full_marks: float) -> str:
        """Returns the heading under which to list the student, if any."""
        if len(results) != 1:
            return "In the gradebook, with no matching submission"
        result, before = results[0], row[self.column].strip()
        if before.upper() == "EX":
            return "Excused, so left as they were"
        if result.score is None:
            return "Not graded, so left as they were"
        # Out of the whole exercise, so that marking the written answers can only raise a score.
        score = result.score * (spreadsheet.number(self.maximum) or full_marks) / full_marks
        is_waiting = any(result.written.get(name) for name in result.unmarked)
        if is_waiting and round(score, 2) <= (spreadsheet.number(before) or 0):
            return "Left as they were until you mark their written answers"
        text = f"{round(score, 2):g}"
        row[self.column] = text.replace(".", ",") if "," in self.maximum else text
        comments = self.table.column("feedback comments")
        if comments is not None and "" in result.teacher.comments:
            row[comments] = spreadsheet.safe(result.teacher.comments[""])
        changed = before and spreadsheet.number(before) != round(score, 2)
        return "An earlier grade was replaced" if changed else ""


def _rows_of(submission: Submission, index: dict[tuple[str, str], set[int]]) -> set[int]:
    """A team's rows, the row with the id or, only if there is no id, the one with the name."""
    if team := index.get(("group", _letters(submission.name))):
        return team
    keys = [("name", spelling) for spelling in _spellings(submission.name)]
    keys = [("id", submission.id)] if submission.id else keys
    positions = {position for key in keys for position in index.get(key, ())}
    return positions if len(positions) == 1 else set()


def _letters(name: str) -> str:
    return "".join(_words(name))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def _spellings(name: str) -> set[str]:
    """Without punctuation, with the surname at either end."""
    words = _words(name)
    turns = range(len(words)) if not any(map(str.isdigit, name)) else [0]
    return {"".join(words[turn:] + words[:turn]) for turn in turns}
