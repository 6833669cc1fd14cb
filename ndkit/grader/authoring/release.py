"""Writing the student version of an exercise, after proving that it is fit to hand out."""

import hashlib
import json
import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ndkit.errors import FormatError, MXNetError
from ndkit.formats.atomic import replacing
from ndkit.grader import notebook
from ndkit.grader.examiner import mark_cells
from ndkit.grader.exercise import Exercise, attempt
from ndkit.grader.judge import answer_key as keys
from ndkit.grader.judge import forbidden
from ndkit.grader.judge.verdict import judge
from ndkit.grader.notebook import Cell
from ndkit.grader.sandbox.process import Limits

SHORTEST_LINE = 30  # a shorter line of a solution, such as `return out`, gives nothing away
SHORTEST_SOLUTION = 12


def release(exercise: Exercise, out: Path, limits: Limits | None = None) -> Path:
    """Write the student version into `out`, and return the notebook's path."""
    target = out / exercise.master.name
    if out.resolve().is_relative_to(exercise.folder):
        raise MXNetError(f"{out} is inside the master's folder. Choose another --out.")
    if target.exists() and not _is_untouched(target):
        raise MXNetError(
            f"{target} exists and is not an untouched release, so it may hold someone's work. "
            "Move it, or choose another --out."
        )
    for name, text in student_files(exercise, limits or Limits()).items():
        with replacing(out / name) as temporary:
            temporary.write_bytes(text.encode())
    for name, original in exercise.data_files.items():
        with replacing(out / name) as temporary:
            shutil.copyfile(original, temporary)
    return target


def student_files(exercise: Exercise, limits: Limits) -> dict[str, str]:
    """The text of the student's notebook and checks, by file name. Refuses an unfit exercise."""
    faults = [*_leaks(exercise), *_wrong_marks(exercise, limits), *_harmless_mistakes(exercise)]
    if faults:
        raise MXNetError("\n- ".join([f"{exercise.name} is not ready for release:", *faults]))
    return {
        exercise.master.name: notebook_text(exercise.blank.cells),
        exercise.name + keys.SUFFIX: keys.dumps(exercise.keys),
    }


def _wrong_marks(exercise: Exercise, limits: Limits) -> list[str]:
    """Grade the master and the blank version just as a student's notebook will be."""
    for key in exercise.keys:
        for name in key.forbid:
            forbidden.validate(name)
    solved = mark_cells(exercise, exercise.cells, limits).verdicts
    blank = mark_cells(exercise, exercise.blank.cells, limits).verdicts
    faults = []
    for name, verdict in solved.items():
        if verdict.state != "passed":
            faults.append(f"{name}: the solution does not earn full marks. {verdict.message}")
        if blank[name].state == "passed":
            faults.append(f"{name}: the blank version earns marks. Are the markers missing?")
    return faults


def _harmless_mistakes(exercise: Exercise) -> list[str]:
    faults = []
    for question, key in zip(exercise.questions, exercise.keys, strict=True):
        for position, mistake in enumerate(question.mistakes):
            stored = [case.mistakes[position] for case in key.cases]
            if key.plan.draws:  # only measures of the draws were kept
                function = partial(mistake.function, exercise.solutions[key.name])
                outcomes = (attempt(key, function, case.args) for case in key.cases)
            else:
                outcomes = (outcome for outcome in stored)
            about = f"{key.name}: the mistake {mistake.name!r}"
            if all(re.match("NameError|TypeError.*argument", one.message) for one in stored):
                faults.append(f"{about} does not run as f(solution, *args). {stored[0].message}")
            elif all(
                judge(replace(key, cases=[case]), [outcome]).state == "passed"
                for case, outcome in zip(key.cases, outcomes, strict=True)
            ):
                faults.append(f"{about} earns full marks. Add an example that shows it up.")
    return faults


def _leaks(exercise: Exercise) -> list[str]:
    """Solution text anywhere that students can read. Hidden cases are never written at all."""
    places = {f"cell {n}": cell.source for n, cell in enumerate(exercise.blank.cells, 1)}
    for key in exercise.keys:
        advice = [text for mistake in key.mistakes for text in mistake]
        places[f"the hints or mistakes of {key.name}"] = " ".join(key.hints + advice)
    for name, path in exercise.data_files.items():
        places[name] = path.read_text(encoding="utf-8", errors="ignore")
    pieces = [text for text in exercise.blank.secrets if len(_bare(text)) >= SHORTEST_SOLUTION]
    lines = [line for text in exercise.blank.secrets for line in text.split("\n")]
    pieces += [line for line in lines if len(_bare(line)) >= SHORTEST_LINE]
    faults = []
    for place, text in places.items():
        bare = "".join(text.split())
        if leak := next((piece for piece in pieces if _bare(piece) in bare), None):
            faults.append(f"{place}: solution text would be released: {leak.strip()[:200]}")
        if re.search(r"(BEGIN|END) +(SOLUTION|HIDDEN)", text):
            faults.append(f"{place}: a marker is misspelt, or not on a line by itself.")
    return faults


def _bare(code: str) -> str:
    """Without spaces, imports or a leading `return`."""
    code = re.sub(r"^\s*(import|from \S+ import) .*", "", code, flags=re.MULTILINE)
    return "".join(code.split()).removeprefix("return")


def notebook_text(cells: list[Cell]) -> str:
    """A notebook with no outputs, and with a digest that shows whether it has been edited."""
    stored: dict[str, Any] = {
        "cells": [
            {"cell_type": cell.kind, "id": cell.id, "metadata": {}}
            | {"source": cell.source.splitlines(keepends=True)}
            | ({"execution_count": None, "outputs": []} if cell.kind == "code" else {})
            | ({"attachments": cell.attachments} if cell.attachments else {})
            for cell in cells
        ],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
            "ndkit": {"version": keys.VERSION, "digest": _digest(cells)},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(stored, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def _digest(cells: list[Cell]) -> str:
    return hashlib.sha256(json.dumps([cell.source for cell in cells]).encode()).hexdigest()[:16]


def _is_untouched(path: Path) -> bool:
    try:
        cells = notebook.read(path)
    except FormatError:
        return False
    is_master = any("BEGIN SOLUTION" in cell.source for cell in cells)
    return not is_master and _digest(cells).encode() in path.read_bytes()
