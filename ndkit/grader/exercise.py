"""An exercise's master folder, and the answer keys that are made from it."""

import contextlib
import inspect
import io
import os
import random
import runpy
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ndkit import context
from ndkit.errors import MXNetError
from ndkit.grader import blanking, notebook
from ndkit.grader.judge import properties
from ndkit.grader.judge.answer_key import Case, Key
from ndkit.grader.judge.calling import Outcome, describe, run
from ndkit.grader.judge.compare import fingerprint
from ndkit.grader.judge.criteria import Gradient, Properties
from ndkit.grader.judge.plain_data import freeze
from ndkit.grader.judge.question import Question, Written
from ndkit.grader.judge.verdict import measured
from ndkit.grader.sandbox.shell import Shell

SIZES = 5
REDRAWS = 20  # tries at a case that differs from all before it


@dataclass
class Exercise:
    """A folder that holds one master notebook, questions.py and, if it needs one, data/."""

    folder: Path
    seed: int = 0  # of the hidden cases

    def __post_init__(self) -> None:
        self.folder = self.folder.resolve()
        masters = sorted(self.folder.glob("[!.]*.ipynb"))
        if len(masters) != 1 or not (self.folder / "questions.py").is_file():
            raise MXNetError(
                f"{self.folder} is not an exercise: that is a folder with one master notebook and "
                "a questions.py. `ndkit new-exercise NAME` starts one."
            )
        self.master, self.name = masters[0], masters[0].stem
        data = (path for path in sorted(self.folder.glob("data/**/*")) if path.is_file())
        self.data_files = {path.relative_to(self.folder).as_posix(): path for path in data}
        sources = [self.master, *sorted(self.folder.glob("*.py"))]
        self.files = {path.name: path for path in sources} | self.data_files
        self.cells = notebook.read(self.master)
        self.all_questions = self._read_questions()
        self.questions = [q for q in self.all_questions if isinstance(q, Question)]
        self.written = [q for q in self.all_questions if isinstance(q, Written)]
        self.blank = blanking.blank(self.cells, [question.name for question in self.written])
        self.points = sum(question.points for question in self.all_questions)
        self.given = notebook.statements(self.blank.cells)

    def _read_questions(self) -> list[Question | Written]:
        with self._teachers_code("questions.py"):
            questions = runpy.run_path(str(self.folder / "questions.py")).get("QUESTIONS")
        if not questions or not all(isinstance(q, Question | Written) for q in questions):
            raise MXNetError("questions.py must set QUESTIONS to a list of Question and Written.")
        if len({question.name for question in questions}) < len(questions):
            raise MXNetError("Two questions in questions.py have the same name.")
        return list(questions)

    @contextlib.contextmanager
    def _teachers_code(self, where: str) -> Iterator[None]:
        """Run quietly in the exercise's folder, and report a fault with its line."""
        try:
            with (
                contextlib.chdir(self.folder),
                contextlib.redirect_stdout(io.StringIO()),
                warnings.catch_warnings(action="ignore"),
            ):
                yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename.endswith("questions.py")]
            line = f" (questions.py, line {lines[-1]})" if lines else ""
            reason = error if isinstance(error, MXNetError) else describe(error)
            raise MXNetError(f"{self.name}: {where}: {reason}{line}") from error

    @cached_property
    def solutions(self) -> dict[str, Any]:
        """The master notebook's variables."""
        os.environ["MPLBACKEND"] = "Agg"  # or a plt.show() would wait for its window to close
        shell = Shell({})
        for statement in notebook.statements(self.cells):
            with self._teachers_code(f"cell {statement.cell}, line {statement.line}"):
                if statement.error:
                    raise MXNetError(statement.error)
                shell.run(statement.source)
        return shell.variables

    @cached_property
    def cases(self) -> dict[str, list[tuple[list[Any], bool]]]:
        """By question: each case's arguments, and whether it is visible."""
        drawn = {}
        for question in self.questions:
            with self._teachers_code(question.name), context.at_least(question.gpus):
                drawn[question.name] = _draw_cases(question, self.seed)
        return drawn

    @cached_property
    def keys(self) -> list[Key]:
        return [self._key(question) for question in self.questions]

    def _key(self, question: Question) -> Key:
        solution, cases = self.solutions.get(question.name), self.cases[question.name]
        with self._teachers_code(question.name), context.at_least(question.gpus):
            if not callable(solution):
                raise MXNetError(f"{self.master.name} defines no function of this name.")
            key = Key(
                question.name,
                question.points,
                list(inspect.signature(solution).parameters),
                question.check,
                list(question.forbid),
                question.gpus,
                list(question.hints),
                [(mistake.name, mistake.advice) for mistake in question.mistakes],
                own=list(getattr(question.check, "own", None) or ()),
            )
            for args, visible in cases:
                mistakes = [
                    measured(key, attempt(key, partial(mistake.function, solution), args))
                    for mistake in question.mistakes
                ]
                key.cases.append(Case(args, visible, _expected(key, solution, args), mistakes))
        key.hidden = sum(not case.visible for case in key.cases)
        return key


def attempt(key: Key, function: Callable[..., Any], args: list[Any]) -> Outcome:
    """Run the teacher's own code on a case. Even a mistake that uses `np.random` is repeatable."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    return run(function, args, replace(key.plan, forbid=[]))


def _expected(key: Key, solution: Callable[..., Any], args: list[Any]) -> Outcome:
    if isinstance(key.check, Gradient) and key.check.of:
        return Outcome(key.check.finite_differences(args))
    outcome = measured(key, attempt(key, solution, args))
    if outcome.problem:
        reason = outcome.message or "NotImplementedError"
        raise MXNetError(f"the solution fails on a case. {reason} {outcome.line}".strip())
    if isinstance(key.check, Properties):
        properties.validate(outcome.value, key.check.draws)
    return outcome


def _draw_cases(question: Question, seed: int) -> list[tuple[list[Any], bool]]:
    """Each case's arguments and whether it is visible. No two are the same, and the visible ones
    do not depend on `seed`."""
    cases = {}
    for example in question.examples:
        args = _arguments(example)
        cases[fingerprint(args)] = (args, True)
    for visible, count in ((True, question.visible), (False, question.hidden)):
        stream = [0] if visible else [1, seed]
        rng = np.random.default_rng([zlib.crc32(question.name.encode()), *stream])
        for number in range(count):
            for redraw in range(REDRAWS):
                args = _arguments(question.cases(rng, (number + redraw // 4) % SIZES + 1))
                if fingerprint(args) not in cases:
                    cases[fingerprint(args)] = (args, visible)
                    break
    if all(visible for _, visible in cases.values()):
        raise MXNetError("every hidden case is also a visible one. Make cases draw from its rng.")
    return list(cases.values())


def _arguments(case: Any) -> list[Any]:
    if type(case) is not tuple:
        raise MXNetError(
            f"a case must be a tuple of arguments, not {type(case).__name__}. For one, write (x,)."
        )
    return freeze(list(case))
