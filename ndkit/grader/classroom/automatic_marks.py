"""Grading one student's files, into a record that is saved so that it need not be done again."""

import dataclasses
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ndkit.errors import FormatError
from ndkit.formats.atomic import replacing
from ndkit.grader import blanking, notebook
from ndkit.grader.classroom import submissions
from ndkit.grader.classroom.submissions import Files
from ndkit.grader.examiner import Marking, mark_cells
from ndkit.grader.exercise import Exercise
from ndkit.grader.judge.answer_key import SUFFIX
from ndkit.grader.judge.calling import describe
from ndkit.grader.judge.verdict import Verdict
from ndkit.grader.judge.verdict_display import render
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox.process import Limits

MOST_NOTEBOOKS = 4  # of one student's that are run
WRITTEN_CHARACTERS = 20_000


class Answer(NamedTuple):
    points: float | None  # None if it could not be graded
    state: str
    mistake: str
    html: str
    text: str


@dataclass
class Record:
    status: str = "graded"  # or why nothing was: unreadable, no notebook, wrong exercise, error
    reason: str = ""
    notebook: str = ""
    answers: dict[str, Answer] = field(default_factory=dict)
    written: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def is_final(self) -> bool:
        """False if another try, perhaps with a package installed, could turn out differently."""
        points = [answer.points for answer in self.answers.values()]
        return self.status != "error" and None not in points

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(vars(self)), encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "Record | None":
        try:
            record = Record(**json.loads(path.read_bytes()))
            record.answers = {name: Answer(*parts) for name, parts in record.answers.items()}
        except (OSError, ValueError, TypeError):
            return None
        return record


def grade_files(exercise: Exercise, files: Files, limits: Limits, reveal: bool = True) -> Record:
    """Whatever goes wrong becomes the record's status. With `reveal`, hidden cases are shown."""
    try:
        with TemporaryDirectory(prefix="ndkit-") as scratch:
            return _grade(exercise, _unzipped(files, Path(scratch)), limits, reveal)
    except FormatError as error:
        return Record("unreadable", str(error))
    except Exception as error:  # one submission must never stop the class
        return Record("error", describe(error))


def _unzipped(files: Files, scratch: Path) -> Files:
    """A student's own zip is opened if there is no notebook beside it."""
    zips = [name for name in files if name.lower().endswith(".zip")]
    if not zips or any(map(submissions.is_notebook, files)):
        return files
    unpacked: Files = {}
    for archive in zips[:MOST_NOTEBOOKS]:
        inside = submissions.unpack(files[archive], scratch, submissions.STUDENT_LIMITS)
        unpacked |= {f"{archive}/{name}": path for name, path in inside.items() if path.is_file()}
    return unpacked


def _grade(exercise: Exercise, files: Files, limits: Limits, reveal: bool) -> Record:
    notebooks, damaged = _read_notebooks(files)
    related = {name: cells for name, cells in notebooks.items() if _is_related(exercise, cells)}
    blank = _sources(exercise.blank.cells)
    worked = {name: cells for name, cells in related.items() if not _sources(cells) <= blank}
    if damaged and not worked:
        return Record("unreadable", damaged[0])
    if not notebooks:
        return Record("no notebook", f"Handed in: {', '.join(list(files)[:5]) or 'nothing'}.")
    if not related:
        names = ", ".join(list(notebooks)[:5])
        return Record("wrong exercise", f"None of {exercise.name}'s answers is in {names}.")
    tried = list(worked.items())[-MOST_NOTEBOOKS:] or list(related.items())[:1]
    records = [
        _record(
            exercise, name, cells, mark_cells(exercise, cells, limits, _beside(name, files)), reveal
        )
        for name, cells in tried
    ]
    best = max(records, key=_merit)
    for name in best.written:  # the writing may be in a notebook whose code is not the best
        best.written[name] = best.written[name] or max((r.written[name] for r in records), key=len)
    if len(worked) > 1 or damaged:
        count = len(worked) + len(damaged)
        best.flags.append(f"{count} notebooks were handed in: the best, {best.notebook}, counts")
    if best.answers and all(one.state == "not attempted" for one in best.answers.values()):
        best.flags.append("nothing is attempted: this may be the blank copy, handed in by mistake")
    return best


def _merit(record: Record) -> tuple[float, int]:
    points = sum(answer.points or 0 for answer in record.answers.values())
    return points, sum(map(len, record.written.values()))


def _read_notebooks(files: Files) -> tuple[dict[str, list[Cell]], list[str]]:
    """The different notebooks by name, and what is wrong with those that cannot be read."""
    notebooks: dict[str, list[Cell]] = {}
    damaged = []
    for name in filter(submissions.is_notebook, sorted(files)):
        try:
            cells = notebook.read(files[name], name)
        except FormatError as error:
            damaged.append(str(error))
        else:
            if cells not in notebooks.values():
                notebooks[name] = cells
    return notebooks, damaged


def _sources(cells: list[Cell]) -> set[str]:
    return {cell.source.strip() for cell in cells} - {""}


def _is_related(exercise: Exercise, cells: list[Cell]) -> bool:
    """Whether the notebook defines an answer, or is mostly made of the exercise's own text."""
    names = "|".join(question.name for question in exercise.questions)
    defines = re.compile(rf"\b(def|class)\s+({names})\b|^\s*({names})\s*=", re.MULTILINE)
    if names and any(defines.search(cell.source) for cell in cells):
        return True
    blank = _sources(exercise.blank.cells)
    return len(blank & _sources(cells)) >= len(blank) / 2


def _beside(notebook_name: str, files: Files) -> Files:
    """The student's other files that lie in the notebook's folder, such as helpers and pictures."""
    folder = notebook_name[: notebook_name.rfind("/") + 1]
    beside, (count, room) = {}, submissions.STUDENT_LIMITS
    for name, path in files.items():
        is_wanted = not submissions.is_notebook(name) and not name.endswith(SUFFIX)
        if is_wanted and name.startswith(folder) and path.stat().st_size <= room:
            beside[name.removeprefix(folder)] = path
            room -= path.stat().st_size
    return dict(sorted(beside.items(), key=lambda item: item[0].count("/"))[:count])


def _record(
    exercise: Exercise, name: str, cells: list[Cell], marking: Marking, reveal: bool
) -> Record:
    record = Record(notebook=name, flags=marking.flags, stops=marking.stops, errors=marking.errors)
    for key in exercise.keys:
        verdict = marking.verdicts[key.name]
        points = None if key.name in marking.ungraded else key.points * (verdict.state == "passed")
        mistake = verdict.mistake[0] if verdict.mistake else ""
        html, text = render(key, verdict if reveal else _discreet(verdict))
        record.answers[key.name] = Answer(points, verdict.state, mistake, html, text)
    for question in exercise.written:
        answer = blanking.written_answer(exercise.blank, question.name, cells)
        record.written[question.name] = answer[:WRITTEN_CHARACTERS]
    return record


def _discreet(verdict: Verdict) -> Verdict:
    if verdict.case is None or verdict.case.visible:
        return verdict
    message = "It fails on a hidden case, which is like the visible ones but has other values."
    return dataclasses.replace(verdict, case=None, difference=None, message=message)
