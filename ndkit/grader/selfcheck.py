"""`check` and `hint`, which students call in their notebooks."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from ndkit import context
from ndkit.errors import MXNetError
from ndkit.grader.judge import answer_key as keys
from ndkit.grader.judge.calling import Plan, run
from ndkit.grader.judge.verdict import Verdict, judge
from ndkit.grader.judge.verdict_display import render, templates

PRINTED = 2000  # characters shown of what an answer prints

_hints_given: Counter[str] = Counter()


@dataclass
class Feedback:
    """What a notebook shows. It is true if the answer passed."""

    state: str
    text: str
    html: str
    shown_in: int = 0  # the run of a cell that last showed it

    def __bool__(self) -> bool:
        return self.state == "passed"

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html

    def _ipython_display_(self) -> None:
        """Show it once in a cell, whether or not the call is the cell's last line."""
        shell = get_ipython()
        if shell and shell.execution_count != self.shown_in:
            self.shown_in = shell.execution_count
            display({"text/html": self.html, "text/plain": self.text}, raw=True)


def _shown(state: str, text: str, html: str) -> Feedback:
    feedback = Feedback(state, text, html)
    feedback._ipython_display_()
    return feedback


def check(function: Callable[..., Any]) -> Feedback:
    """Try your answer on the question's visible cases, and show what is right or wrong with it.

    The question is found by the function's name, in the .checks.json file that came with the
    notebook. The result is true if the answer passed.
    """
    key = _find(function)
    verdict, printed = _try(function, key, key.plan)
    if verdict.state == "error" and context.probe_cuda()[0]:
        # The notebook may have put something on a real card, which grading will keep on the CPU.
        again = _try(function, key, replace(key.plan, cards=True))
        verdict, printed = again if again[0].state == "passed" else (verdict, printed)
    # Of the student's own print calls, those for the case on show are the ones that help.
    shown = [case is verdict.case for case in key.cases]
    sys.stdout.write(printed[shown.index(True) if any(shown) else 0])
    html, text = render(key, verdict, _footer(key, verdict))
    return _shown(verdict.state, text, html)


def _try(function: Callable[..., Any], key: keys.Key, plan: Plan) -> tuple[Verdict, list[str]]:
    """The verdict, and what the answer printed in each case."""
    outcomes, printed = [], []
    for case in key.cases:
        with redirect_stdout(StringIO()) as output:
            outcomes.append(run(function, case.args, plan, keys.ANSWER_SEED, key.name))
        printed.append(output.getvalue()[:PRINTED])
    return judge(key, outcomes), printed


def _footer(key: keys.Key, verdict: Verdict) -> str:
    if verdict.state == "passed":
        more = "1 more case runs" if key.hidden == 1 else f"{key.hidden} more cases run"
        return " ".join([f"{more} at grading.", *(f"Also checked then: {s}" for s in key.own)])
    stuck = f"Stuck? Run hint({key.name})." if key.hints else ""
    if verdict.state == "not attempted":
        return f"Replace the NotImplementedError with your code and run both cells again. {stuck}"
    return stuck


def hint(function: Callable[..., Any]) -> Feedback:
    """Show a hint for the question. Each call adds the next one."""
    key = _find(function)
    _hints_given[key.name] += 1
    hints = key.hints[: _hints_given[key.name]]
    lines = [f"Hint {n} of {len(key.hints)}: {text}" for n, text in enumerate(hints, 1)]
    more = len(hints) < len(key.hints)
    lines.append("Run this again for the next hint." if more else "There are no more hints.")
    return _shown("hint", "\n".join(lines), templates.get_template("hint.html").render(lines=lines))


def _find(function: Callable[..., Any]) -> keys.Key:
    if not callable(function):
        raise MXNetError("Pass the function itself, with no brackets or quotes: check(my_answer).")
    files = sorted(Path().glob(f"*{keys.SUFFIX}"))
    if not files:
        raise MXNetError(
            f"There is no {keys.SUFFIX} file in {Path.cwd()}. It comes with the exercise: "
            "keep it in the same folder as the notebook. (For a master, `ndkit release` makes it.)"
        )
    loaded = [keys.load(file) for file in files]
    questions = {name: key for one in loaded for name, key in one.items()}
    # A lambda or a decorated function is known by the variable that holds it.
    variables = inspect.stack(0)[2].frame.f_globals
    names = [name for name in questions if variables.get(name) is function]
    name = names[0] if names else getattr(function, "__name__", repr(function))
    if name not in questions:
        raise MXNetError(f"No question is called {name}. The questions: {', '.join(questions)}.")
    if sum(name in one for one in loaded) > 1:
        raise MXNetError(f"Two exercises here ask for {name}. Give each a folder of its own.")
    return questions[name]
