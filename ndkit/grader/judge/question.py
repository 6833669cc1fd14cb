"""What a teacher writes in an exercise's questions.py."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from ndkit.errors import MXNetError
from ndkit.grader.judge.criteria import Check, Values

COLUMNS = ("student", "status", "score", "max_score", "reason", "id", "late", "feedback")


@dataclass
class Mistake:
    """A wrong answer that students often give. One whose results match it is told `name` and
    `advice`. `function(solution, *args)` makes the mistake, and may call the solution to do so."""

    name: str
    advice: str
    function: Callable[..., Any]


@dataclass
class Written:
    """A question that is answered in a Markdown cell and marked by the teacher."""

    name: str
    points: float

    def __post_init__(self) -> None:
        _validate(self.name, self.points)


@dataclass
class Question:
    """A function for the student to write, called `name` in the notebook.

    `cases(rng, size)` returns a tuple of arguments, drawn from the NumPy generator `rng`; `size`
    runs from 1 (tiny) to 5. Students see the `examples` and `visible` generated cases, and `hidden`
    more run at grading. The `points` are earned by passing all of them. `forbid` lists functions or
    modules, such as "numpy.pad", that the answer may not call. `gpus` devices exist during a call.
    """

    name: str
    points: float
    cases: Callable[[np.random.Generator, int], tuple[Any, ...]]
    _: KW_ONLY
    check: Check = field(default_factory=Values)
    hints: Sequence[str] = ()
    mistakes: Sequence[Mistake] = ()
    forbid: Sequence[str] = ()
    examples: Sequence[tuple[Any, ...]] = ()
    visible: int = 4
    hidden: int = 10
    gpus: int = 0

    def __post_init__(self) -> None:
        _validate(self.name, self.points)
        if isinstance(self.hints, str) or isinstance(self.forbid, str):
            raise MXNetError(f"{self.name}: hints and forbid are lists. Put [ ] round the text.")
        if self.hidden < 1 or self.visible + len(self.examples) < 1:
            raise MXNetError(f"{self.name} needs at least one visible and one hidden case.")


def _validate(name: str, points: float) -> None:
    taken = [*COLUMNS, "comment"]  # by grades.csv and marks.csv
    if not name.isidentifier() or name.lower() in taken:
        raise MXNetError(
            f"{name!r} cannot name a question. Use a Python name other than {', '.join(taken)}."
        )
    if not isinstance(points, int | float) or not 0 < points < math.inf:
        raise MXNetError(f"{name} must be worth a positive number of points, not {points!r}.")
