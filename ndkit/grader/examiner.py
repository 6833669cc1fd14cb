"""Marking one notebook. Where a fault may not be the student's, it says so rather than give 0."""

import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from ndkit.grader import notebook
from ndkit.grader.exercise import Exercise
from ndkit.grader.judge.answer_key import Key
from ndkit.grader.judge.verdict import UNFINISHED, Verdict, judge
from ndkit.grader.notebook import Cell, Statement
from ndkit.grader.sandbox.process import Limits
from ndkit.grader.sandbox.session import Session

EARLIER_VERSIONS = 4  # of a failed answer, that are looked at

# Errors that come of the grading machine lacking something that the student's had.
_LACKING = re.compile(
    r"ModuleNotFoundError|FileNotFoundError|URLError|ConnectionError|.*(No such file|not exist)"
)


@dataclass
class Marking:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    # Why a question's verdict cannot be trusted. It gets no points, holds the student's mark back
    # from the gradebook, and is tried again by the next run.
    ungraded: dict[str, str] = field(default_factory=dict)
    # Doubts that the teacher must settle, each with its question, or "" if it is about them all.
    flags: list[tuple[str, str]] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)  # statements that broke a limit
    errors: list[str] = field(default_factory=list)  # statements that failed by themselves


def mark_cells(
    exercise: Exercise, cells: list[Cell], limits: Limits, files: Mapping[str, Path] | None = None
) -> Marking:
    """Run a notebook beside the exercise's data and the student's own `files`, and judge it."""
    names = [key.name for key in exercise.keys]
    marking = Marking()
    if not names:
        return marking
    given = {statement.name for statement in exercise.given}
    beside = {**(files or {}), **exercise.data_files}
    with closing(Session(_statements(exercise, cells), names, limits, beside)) as session:
        session.start()
        for key in exercise.keys:
            verdict = _judge(session, key, marking.flags)
            verdict = _unfinished_helper(session, key, verdict) or verdict
            marking.verdicts[key.name] = verdict
            if cause := _lacking(session, verdict):
                marking.ungraded[key.name] = f"needs something that is missing here: {cause}"
            if verdict.state == "stopped":
                marking.stops.append(f"{key.name} was stopped: {verdict.message}")
            doubts = _doubts(session, cells, given, key.name, verdict)
            marking.flags += [(key.name, doubt) for doubt in doubts]
    _note_statements(session, marking)
    return marking


def _statements(exercise: Exercise, cells: list[Cell]) -> list[Statement]:
    """The student's statements, after any imports and helpers that they were given and deleted."""
    own = notebook.statements(cells)
    sources = {statement.source for statement in own}
    names = {question.name for question in exercise.questions}
    restored = [
        replace(given, cell=0)
        for given in exercise.given
        if given.source not in sources and given.kind != "other" and given.name not in names
    ]
    blanks = {given.source for given in exercise.given if given.name in names}
    own = [replace(one, kind="stub") if one.source in blanks else one for one in own]
    return [Statement(0, 0, "pass", "constant"), *restored, *own]


def _try(session: Session, key: Key, version: int | None = None) -> Verdict:
    outcomes = []
    for case in key.cases:
        outcomes.append(session.call(key, case, version))
        if outcomes[-1].problem == "stopped":
            break
    return judge(key, outcomes)


def _judge(session: Session, key: Key, flags: list[tuple[str, str]]) -> Verdict:
    """The last definition counts, as it would after Run All."""
    cells = session.defined.get(key.name, [])
    verdict = _try(session, key) if cells else Verdict("not attempted", total=len(key.cases))
    if verdict.state == "passed":
        return verdict
    failed = replace(key, cases=[verdict.case]) if verdict.case else key
    for version in range(len(cells))[::-1][: EARLIER_VERSIONS + 1]:
        is_last = version == len(cells) - 1
        if is_last and verdict.state in ("stopped", "not attempted"):
            continue
        if any(_try(session, part, version).state != "passed" for part in (failed, key)):
            continue
        if is_last or verdict.state == "not attempted":  # only later cells had spoiled it
            return Verdict("passed", len(key.cases), len(key.cases))
        doubt = (
            f"{key.name}: the definition in cell {cells[version]} is right, but the last one, "
            f"in cell {cells[-1]}, was marked"
        )
        flags.append((key.name, doubt))
        break
    return _failed_definition(session, key, cells, verdict) or verdict


def _failed_definition(
    session: Session, key: Key, cells: list[int], verdict: Verdict
) -> Verdict | None:
    """The error that kept the answer, or a helper that it calls, from being defined."""
    for statement in reversed(session.statements):
        error = statement.error or session.failed.get(statement, "")
        is_later = verdict.state == "not attempted" or statement.cell >= max(cells, default=0)
        is_answer = statement.name == key.name and is_later
        is_helper = statement.name and statement.name == _missing_name(verdict.message)
        is_its_tail = error.startswith(("Syntax", "Indent")) and statement.cell in cells[-1:]
        if error and (is_answer or is_helper or (is_its_tail and not statement.name)):
            where = f"cell {statement.cell}, line {statement.line}"
            return Verdict("error", message=f"{error} ({where})", line=statement.first_line)
    return None


def _unfinished_helper(session: Session, key: Key, verdict: Verdict) -> Verdict | None:
    """The verdict on an answer that is written, if a function that it calls is still blank."""
    if verdict.state != "not attempted" and verdict.message != UNFINISHED:
        return None
    # As in the worker, a leftover blank does not displace what the student wrote.
    ranked = sorted(session.statements, key=lambda statement: statement.kind != "stub")
    named = {one.name or one.source.partition("=")[0].strip(): one for one in ranked}
    reached = [key.name] if key.name in named else []
    for name in reached:
        used = notebook.names_used(named[name])
        if "NotImplementedError" in used:
            if name == key.name:
                return None
            message = (
                f"It needs {name} (cell {named[name].cell}), which is not finished: that still "
                "raises NotImplementedError."
            )
            return Verdict("error", verdict.passed, verdict.total, message)
        reached += [one for one in used if one in named and one not in reached]
    if not reached or named[key.name].kind != "definition":
        return None
    message = "Something that it calls is not finished: that raises NotImplementedError."
    return Verdict("error", verdict.passed, verdict.total, message)


def _missing_name(message: str) -> str:
    found = re.match(r"NameError: name '(\w+)'", message)
    return found[1] if found else ""


def _lacking(session: Session, verdict: Verdict) -> str:
    """The missing package or file, or the stopped statement, that an error goes back to."""
    if verdict.state != "error":
        return ""
    message, seen = verdict.message, set()
    causes = session.failed | dict.fromkeys(session.skipped, "") | session.stopped
    while (name := _missing_name(message)) and name not in seen:
        seen.add(name)
        for statement, cause in causes.items():
            binds = rf"\bimport\b.*(\b{name}\b|\*)|^[^=(]*\b{name}\b[^=(]*=(?!=)|\bas {name}\b"
            if re.search(binds, statement.source, re.MULTILINE):
                if statement not in session.failed:
                    return f"{name}, from cell {statement.cell}, which did not finish"
                message = cause
    return message if _LACKING.match(message) else ""


def _doubts(
    session: Session, cells: list[Cell], given: set[str], name: str, verdict: Verdict
) -> list[str]:
    """Signs that the mark may not tell the whole story."""
    if verdict.hard_coded:
        return [f"{name} looks hard-coded: it knows visible cases, and fails the hidden ones"]
    if verdict.state != "not attempted":
        return []
    for number, cell in enumerate(cells, 1):
        if cell.kind != "code" and re.search(rf"^\s*def {name}\(", cell.source, re.MULTILINE):
            return [f"{name} is written in cell {number}, which is not a code cell"]
    for statement in session.statements:
        if statement.kind != "definition" or statement.name in given:
            continue
        if not session.defined.get(name) or name in statement.name.lower():
            return [f"{name} is not there, but see {statement.name} in cell {statement.cell}"]
    return []


def _note_statements(session: Session, marking: Marking) -> None:
    def note(statement: Statement, what: str) -> str:
        return f"Cell {statement.cell}, line {statement.line} {what}: {statement.first_line}"

    for statement in session.statements:
        error = statement.error or session.failed.get(statement, "")
        if statement in session.stopped:
            marking.stops.append(note(statement, f"{session.stopped[statement]} and was skipped"))
        elif error and statement.cell and not error.startswith("NotImplementedError"):
            marking.errors.append(note(statement, f"raised {error[:200]}"))
    if session.skipped:
        marking.stops.append(f"{len(session.skipped)} more statements were skipped to save time")
        if any(verdict.state != "passed" for verdict in marking.verdicts.values()):
            marking.flags.append(("", "the notebook was too slow to run in full"))
    del marking.errors[20:]
