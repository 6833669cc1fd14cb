"""Marking one notebook. Where a fault may not be the student's, it says so rather than give 0.

A student's code sees the hidden cases' inputs, and could put them in any error, result or file. So
all that is written about a notebook comes from workers that have not yet been sent a hidden case.
Of a hidden call, only the grader's own words are kept.
"""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ndkit.errors import MXNetError
from ndkit.grader import diagnosis, notebook
from ndkit.grader.exercise import Exercise
from ndkit.grader.judge.answer_key import Case, Key
from ndkit.grader.judge.verdict import Verdict, judge
from ndkit.grader.notebook import Cell, Statement
from ndkit.grader.sandbox import isolation, obstacles, shell
from ndkit.grader.sandbox.process import Limits
from ndkit.grader.sandbox.session import Log, Session

_CHECK = re.compile(r"(check|hint)\(\w+\)")
MOMENTS = 6  # earlier places in a notebook at which a failed answer is tried
HIDDEN = "It fails on a hidden case, which is like the visible ones but has other values."
FRESH = "It fails on a hidden case. Those are not shown, so here is a new one that also fails."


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
    # Whether an answer failed in a run that was stopped or disturbed, and may pass on a quiet one.
    is_shaky: bool = False


def mark_cells(
    exercise: Exercise,
    cells: list[Cell],
    limits: Limits,
    files: Mapping[str, Path] | None = None,
    fresh_cases: bool = True,
) -> Marking:
    """Run a notebook beside the exercise's data and the student's own `files`, and judge it. With
    `fresh_cases`, an answer that fails only hidden cases is shown failing a new one."""
    keys = {key.name: key for key in exercise.keys}
    if not keys:
        return Marking()
    beside = {**(files or {}), **exercise.data_files}
    with closing(Session(_statements(exercise, cells), list(keys), limits, beside)) as session:
        examination = _Examination(session, keys)
        examination.try_answers()
        examination.try_earlier()
        session.close()
        trouble, was_stopped = session.trouble, session.was_stopped
        if fresh_cases:
            examination.find_fresh_cases(exercise)
    marking, log = examination.marking, examination.log
    failed = [name for name, verdict in marking.verdicts.items() if verdict.state != "passed"]
    for name in failed:
        examination.explain(name, cells, exercise)
    if limits.isolation in isolation.WITHOUT_TMP and any(map(_uses_tmp, session.statements)):
        cause = f"may need /tmp, which {limits.isolation} keeps from students' code"
        marking.ungraded |= {n: cause for n in failed if marking.verdicts[n].state == "error"}
    if trouble:
        marking.ungraded |= dict.fromkeys(failed, f"may have failed because {trouble}")
    for name, kind in exercise.uncomparable.items():
        marking.ungraded[name] = f"gives a {kind}, which cannot be compared"
    marking.is_shaky = bool(failed and (trouble or was_stopped))
    _note_statements(session.statements, log, marking)
    return marking


def _uses_tmp(statement: Statement) -> bool:
    """OpenCV and shell commands fail to write there with no error, which comes only later."""
    return bool(re.search(r"(?<![\w.])/tmp\b", statement.source))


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


class _Examination:
    def __init__(self, session: Session, keys: dict[str, Key]) -> None:
        self.session, self.statements, self.keys = session, session.statements, keys
        self.marking = Marking()
        self.unseen: set[str] = set()  # answers whose verdict comes of a hidden case
        session.start()
        self.log = session.log

    def _alone(self, key: Key, case: Case) -> Verdict:
        return judge(replace(key, cases=[case], mistakes=[]), self.session.call(key, [case]))

    def try_answers(self) -> None:
        """The last definition counts, as it would after Run All. Every visible case comes first."""
        defined = [key for key in self.keys.values() if self.log.defined[key.name]]
        seen = {
            key.name: self.session.call(key, [case for case in key.cases if case.visible])
            for key in defined
        }
        for name, key in self.keys.items():
            outcomes = seen.get(name, [])
            problems = {one.problem for one in outcomes}
            if problems - {"blank"} and "stopped" not in problems:
                outcomes += self.session.call(key, key.cases[len(outcomes) :])
            verdict = judge(key, outcomes)
            if verdict.case and not verdict.case.visible:
                self.unseen.add(name)
                if cause := diagnosis.obstacle(self.statements, self.log, name, verdict):
                    self.marking.ungraded[name] = f"{cause[0]}, on a hidden case"
                message = f"{HIDDEN} {verdict.message}" if verdict.state == "stopped" else HIDDEN
                verdict = replace(verdict, message=message, line="", case=None, difference=None)
            self.marking.verdicts[name] = verdict

    def try_earlier(self) -> None:
        """Later cells may have spoilt an answer. Run the notebook again, only as far as the places
        where the student would have seen `check` pass."""
        verdicts = self.marking.verdicts
        moments = sorted(
            (end, name)
            for name, verdict in verdicts.items()
            if verdict.state != "passed"
            for end in _moments(self.statements, self.log.defined[name], name)
        )
        right = {}
        for end, name in moments:
            key, defined = self.keys[name], self.log.defined[name]
            self.session.go_to(end)
            states = (self._alone(key, case).state for case in key.cases)
            if verdicts[name].state == "passed" or any(state != "passed" for state in states):
                continue
            if end > defined[-1] or verdicts[name].state == "not attempted":
                verdicts[name] = Verdict("passed", len(key.cases), len(key.cases))
                self.marking.ungraded.pop(name, None)
                self.unseen.discard(name)
            else:
                right[name] = [max(one for one in defined if one < end), defined[-1]]
        for name, positions in right.items():
            earlier, last = (self.statements[position].cell for position in positions)
            doubt = (
                f"{name}: the definition in cell {earlier} is right, but the last one, in cell "
                f"{last}, was marked"
            )
            self.marking.flags += [(name, doubt)] * (verdicts[name].state != "passed")

    def find_fresh_cases(self, exercise: Exercise) -> None:
        self.session.go_to(None)  # in a new worker, which knows no hidden case
        for name in sorted(self.unseen):
            key, verdict = self.keys[name], self.marking.verdicts[name]
            with suppress(MXNetError):  # the mark does not depend on this
                for case in exercise.fresh_cases(key):
                    found = self._alone(key, case)
                    if found.case:
                        self.marking.verdicts[name] = replace(
                            verdict,
                            message=f"{FRESH} {found.message}",
                            line=found.line,
                            case=case,
                            difference=found.difference,
                        )
                        break

    def explain(self, name: str, cells: list[Cell], exercise: Exercise) -> None:
        """Say what a failure goes back to, and whether it may not tell the whole story."""
        marking, statements, log = self.marking, self.statements, self.log
        verdict = marking.verdicts[name]
        verdict = diagnosis.failed_definition(statements, log, name, verdict) or verdict
        marking.verdicts[name] = verdict
        if cause := diagnosis.obstacle(statements, log, name, verdict):
            marking.ungraded[name] = ": ".join(cause)
        if verdict.state == "stopped":
            marking.stops.append(f"{name} was stopped: {verdict.message}")
        if name in marking.ungraded:
            return
        given = {statement.name for statement in exercise.given}
        doubt = diagnosis.doubt(statements, log, cells, given, name, verdict)
        checks = [passed for cell in cells for checked, passed in cell.checks if checked == name]
        is_known = doubt or name in self.unseen or name in dict(marking.flags)
        if checks[-1:] == [True] and not is_known:
            doubt = (
                f"{name} fails here, on {obstacles.VERSIONS}, but the notebook shows its check "
                "passing: it was changed since, or needs other versions or a deleted cell"
            )
        marking.flags += [(name, doubt)] * bool(doubt)


def _moments(statements: list[Statement], defined: list[int], name: str) -> list[int]:
    """How many statements have run at the end of each cell that defines an answer, and at each
    check of it. Those after the last definition are left out if nothing there can affect it."""
    if not defined:
        return []
    cell_ends = {statement.cell: end for end, statement in enumerate(statements, 1)}
    ends = {cell_ends[statements[position].cell] for position in defined}
    checks = re.compile(rf"\bcheck\(\s*{name}\s*\)")
    ends |= {end for end, one in enumerate(statements, 1) if checks.search(one.source)}
    before, after = statements[: defined[-1] + 1], statements[defined[-1] + 1 :]
    words = set(re.findall(r"\w+", " ".join(statement.source for statement in before)))
    may_spoil = not all(_only_looks(one) or notebook.only_adds(one, words) for one in after)
    # A check that comes straight after the end of a cell would see just the same.
    ends = {end - (end - 1 in ends and _only_looks(statements[end - 1])) for end in ends}
    earlier = sorted(end for end in ends if defined[0] < end <= defined[-1])
    later = sorted(end for end in ends if end > defined[-1] and may_spoil)
    return earlier[-MOMENTS:] + later[:1] + later[1:][-MOMENTS:]


def _only_looks(statement: Statement) -> bool:
    return shell.is_idle(statement.source) or bool(_CHECK.fullmatch(statement.source))


def _note_statements(statements: list[Statement], log: Log, marking: Marking) -> None:
    def note(statement: Statement, what: str) -> str:
        return f"Cell {statement.cell}, line {statement.line} {what}: {statement.first_line}"

    for statement in statements:
        error = statement.error or log.failed.get(statement, "")
        if statement in log.stopped:
            marking.stops.append(note(statement, f"{log.stopped[statement]} and was skipped"))
        elif error and statement.cell and not error.startswith("NotImplementedError"):
            marking.errors.append(note(statement, f"raised {error[:200]}"))
    if log.skipped:
        marking.stops.append(f"{len(log.skipped)} more statements were skipped to save time")
        if any(verdict.state != "passed" for verdict in marking.verdicts.values()):
            marking.flags.append(("", "the notebook was too slow to run in full"))
    del marking.errors[20:]
